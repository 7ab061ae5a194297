// The leaves that can still be split, and whose turn it is.
#pragma once

#include <memory>

#include "grow/fast/table.hpp"
#include "grow/fast/trees.hpp"
#include "random/stream.hpp"

namespace rpf::fast {

struct Leaf {
  const Tree* tree = nullptr;
  Box box;
  std::int32_t slot = 0;
  double promise = 1;  // its recent gains, relative to what wins a round

  // The rows are ascending, so the first `n_in_bag` are those of the sample.
  void set_rows(std::span<const Row> rows, std::size_t n_in_bag);

  std::size_t n_rows() const { return rows_.size() - kAhead; }
  std::span<const Row> in_bag() const { return {rows_.data(), n_in_bag_}; }
  std::span<const Row> out_of_bag() const { return {&rows_[n_in_bag_], n_rows() - n_in_bag_}; }

 private:
  std::vector<Row> rows_;
  std::size_t n_in_bag_ = 0;
};

class Pool {
 public:
  // The leaves will list about `most_rows` rows at most.
  explicit Pool(std::size_t most_rows) : most_rows_(most_rows) {}

  bool empty() const { return waiting_.empty(); }
  std::unique_ptr<Leaf> take();
  void put(std::unique_ptr<Leaf> leaf, Stream& stream);

 private:
  struct Turn {
    double time;
    std::unique_ptr<Leaf> leaf;

    bool operator<(const Turn& other) const { return time > other.time; }
  };

  void make_room();

  std::size_t most_rows_;
  std::size_t n_rows_ = 0;
  double now_ = 0;
  std::vector<Turn> waiting_;  // a heap
};

}  // namespace rpf::fast
