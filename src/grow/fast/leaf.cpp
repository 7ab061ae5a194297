#include "grow/fast/leaf.hpp"

#include <bit>

namespace rpf::fast {
namespace {

// Leaves shrink as a family grows, so the room of a larger one would find no taker.
constexpr std::size_t kMostRecycledWords = 1 << 9;
constexpr std::size_t kBlockWords = 1 << 13;

struct Size {
  std::size_t n_words;
  std::size_t size_class;
};

// Rounds up to one of eight sizes for each doubling.
Size size_of(const Leaf& leaf) {
  const std::size_t n_words = (sizeof leaf + leaf.box.size_bytes() + leaf.rows.size_bytes()) / 8;
  const std::size_t shift = std::bit_width(n_words >> 4), leading = (n_words >> shift) + 1;
  return {leading << shift, 8 * shift + leading};
}

}  // namespace

LeafStore::Word* LeafStore::new_block(std::size_t n_words) {
  auto block = std::make_unique_for_overwrite<Word[]>(n_words);
  Word* const first = block.get();
  blocks_.emplace(first, std::move(block));
  return first;
}

Leaf* LeafStore::add(const Leaf& leaf) {
  const auto [n_words, size_class] = size_of(leaf);
  Word* room;
  if (n_words > kMostRecycledWords) {
    room = new_block(n_words);
  } else if (size_class < spare_.size() && !spare_[size_class].empty()) {
    room = spare_[size_class].back();
    spare_[size_class].pop_back();
  } else {
    if (unused_.size() < n_words) unused_ = {new_block(kBlockWords), kBlockWords};
    room = unused_.data();
    unused_ = unused_.subspan(n_words);
  }
  Leaf* const copy = new (room) Leaf(leaf);
  auto* const box = reinterpret_cast<Interval*>(copy + 1);
  auto* const rows =
      reinterpret_cast<Row*>(std::uninitialized_copy(leaf.box.begin(), leaf.box.end(), box));
  std::uninitialized_copy_n(leaf.rows.data(), leaf.rows.size(), rows);
  copy->box = {box, leaf.box.size()};
  copy->rows = {rows, leaf.rows.size()};
  return copy;
}

void LeafStore::discard(Leaf* leaf) {
  const auto [n_words, size_class] = size_of(*leaf);
  if (n_words > kMostRecycledWords) return void(blocks_.erase(leaf));
  spare_.resize(std::max(spare_.size(), size_class + 1));
  spare_[size_class].push_back(reinterpret_cast<Word*>(leaf));
}

}  // namespace rpf::fast
