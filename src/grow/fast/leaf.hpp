// A family's leaves, and the memory that they lie in.
#pragma once

#include <map>
#include <memory>

#include "grow/fast/trees.hpp"

namespace rpf::fast {

// Its box and its rows follow it in memory.
struct Leaf {
  const Tree* tree;
  Box box;
  std::span<const Row> rows;  // ascending, so those of the sample come first
  Row n_in_bag;
  std::int32_t slot;
  double promise = 1;  // its recent gains, relative to what wins a round

  std::span<const Row> in_bag() const { return rows.first(n_in_bag); }
  std::span<const Row> out_of_bag() const { return rows.subspan(n_in_bag); }
};

// A family makes tens of thousands of leaves and moves between threads, which would wait for each
// other in the general allocator. Here a leaf's room goes to a later one of about its size.
class LeafStore {
 public:
  // Copies a leaf with its box and rows. The copy lasts until it is discarded, or the store ends.
  Leaf* add(const Leaf& leaf);
  void discard(Leaf* leaf);

 private:
  using Word = std::uint64_t;

  Word* new_block(std::size_t n_words);

  std::map<const void*, std::unique_ptr<Word[]>> blocks_;  // a large leaf has its own
  std::span<Word> unused_;                                 // of the last block of small leaves
  std::vector<std::vector<Word*>> spare_;                  // by size class
};

}  // namespace rpf::fast
