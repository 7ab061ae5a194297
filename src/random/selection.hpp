// Selection of the smallest keys, leaving them in the order that `std::nth_element` of libstdc++
// does. That order decides which candidate meets which random draw, so it must not depend on the
// standard library at hand. The method is Musser's introselect.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace rpf {

struct Keyed {
  double key;
  std::uint32_t entry;
};

namespace selection {

// Puts `item` into the max-heap below `top`: the hole sinks to the bottom, then the item rises.
inline void settle(std::span<Keyed> heap, std::size_t top, Keyed item) {
  std::size_t hole = top;
  for (std::size_t child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
    if (child + 1 < heap.size() && !(heap[child + 1].key < heap[child].key)) ++child;
    heap[hole] = heap[child];
    hole = child;
  }
  for (; hole > top && heap[(hole - 1) / 2].key < item.key; hole = (hole - 1) / 2) {
    heap[hole] = heap[(hole - 1) / 2];
  }
  heap[hole] = item;
}

// The fallback if partitioning makes too little progress.
inline void by_heap(std::span<Keyed> items, std::size_t nth) {
  const auto heap = items.first(nth + 1);
  for (std::size_t top = heap.size() / 2; top-- > 0;) settle(heap, top, heap[top]);
  for (Keyed& item : items.subspan(nth + 1)) {
    if (item.key < heap[0].key) settle(heap, 0, std::exchange(item, heap[0]));
  }
  std::swap(items[0], items[nth]);
}

inline Keyed& median(Keyed& a, Keyed& b, Keyed& c) {
  if (a.key < b.key) return b.key < c.key ? b : a.key < c.key ? c : a;
  return a.key < c.key ? a : b.key < c.key ? c : b;
}

// Hoare's partition around a median of three; returns where the upper part starts.
inline std::size_t partition(std::span<Keyed> items) {
  std::swap(items[0], median(items[1], items[items.size() / 2], items.back()));
  const double pivot = items[0].key;
  for (std::size_t up = 1, down = items.size() - 1;; ++up, --down) {
    while (items[up].key < pivot) ++up;
    while (pivot < items[down].key) --down;
    if (up >= down) return up;
    std::swap(items[up], items[down]);
  }
}

}  // namespace selection

// Afterwards no key before place `nth` is larger than any key from there on.
inline void select_smallest(std::span<Keyed> items, std::size_t nth) {
  for (auto depth = 2 * (std::bit_width(items.size()) - 1); items.size() > 3; --depth) {
    if (depth == 0) return selection::by_heap(items, nth);
    const std::size_t upper = selection::partition(items);
    items = upper <= nth ? items.subspan(upper) : items.first(upper);
    if (upper <= nth) nth -= upper;
  }
  for (std::size_t i = 1; i < items.size(); ++i) {
    for (std::size_t j = i; j > 0 && items[j].key < items[j - 1].key; --j) {
      std::swap(items[j], items[j - 1]);
    }
  }
}

}  // namespace rpf
