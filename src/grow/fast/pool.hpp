// The leaves that can still be split, and whose turn it is.
#pragma once

#include <memory>

#include "grow/fast/trees.hpp"
#include "random/stream.hpp"

namespace rpf::fast {

struct Leaf {
  const Tree* tree = nullptr;
  Box box;
  std::int32_t slot = 0;
  std::vector<Row> rows;  // ascending, so those of the sample come first
  std::size_t n_in_bag = 0;
  double promise = 1;  // its recent gains, relative to what wins a round

  std::span<const Row> in_bag() const { return std::span(rows).first(n_in_bag); }
  std::span<const Row> out_of_bag() const { return std::span(rows).subspan(n_in_bag); }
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
    std::int32_t slot;
    std::unique_ptr<Leaf> leaf;

    bool operator<(const Turn& other) const {
      return time != other.time ? time > other.time : slot > other.slot;
    }
  };

  void make_room();

  std::size_t most_rows_;
  std::size_t n_rows_ = 0;
  double now_ = 0;
  std::vector<Turn> waiting_;  // a heap
};

}  // namespace rpf::fast
