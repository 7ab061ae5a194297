// The leaves that can still be split, and whose turn it is.
#pragma once

#include "grow/fast/leaf.hpp"
#include "random/stream.hpp"

namespace rpf::fast {

class Pool {
 public:
  // The leaves will list about `most_rows` rows at most. Those that have to go are discarded from
  // `store`, which must outlive the pool.
  Pool(LeafStore& store, std::size_t most_rows) : store_(store), most_rows_(most_rows) {}

  bool empty() const { return waiting_.empty(); }
  Leaf* take();
  void put(Leaf* leaf, Stream& stream);

 private:
  struct Turn {
    double time;
    Leaf* leaf;

    bool operator<(const Turn& other) const { return time > other.time; }
  };

  void make_room();

  LeafStore& store_;
  std::size_t most_rows_;
  std::size_t n_rows_ = 0;
  double now_ = 0;
  std::vector<Turn> waiting_;  // a heap
};

}  // namespace rpf::fast
