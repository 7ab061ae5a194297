// Memory that is handed out in pieces and taken back all at once.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace rpf {

// Keeps its blocks over `clear`, so that one family after another reuses the same pages.
template <class T>
class Arena {
 public:
  static constexpr std::size_t kSlack = 128;

  // Room for `n` items, which never moves. It and the `kSlack` items after it hold zeros, or what
  // was last written there.
  T* take(std::size_t n) {
    while (current_ < blocks_.size() && used_ + n > blocks_[current_].size) {
      ++current_;
      used_ = 0;
    }
    if (current_ == blocks_.size()) {
      const std::size_t size = std::max(8 * n, blocks_.empty() ? kFirstBlock : kBlock);
      // Unlike `new`, this leaves the pages of a large block untouched until they are used.
      auto* const items = static_cast<T*>(std::calloc(size + kSlack, sizeof(T)));
      if (!items) throw std::bad_alloc();
      prefer_huge_pages(items, size);
      blocks_.push_back({{items, &std::free}, size});
    }
    used_ += n;
    return blocks_[current_].items.get() + (used_ - n);
  }

  // Returns the last `n` items of the latest piece.
  void give_back(std::size_t n) { used_ -= n; }

  void clear() { current_ = used_ = 0; }

 private:
  static constexpr std::size_t kFirstBlock = 1 << 16, kBlock = 1 << 22;

  // Rows are read from all over the arena, and small pages would each miss the address cache.
  static void prefer_huge_pages([[maybe_unused]] T* items, [[maybe_unused]] std::size_t size) {
#if defined(__linux__)
    void* start = items;
    std::size_t bytes = size * sizeof(T);
    if (std::align(1 << 21, 1 << 21, start, bytes)) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  }

  struct Block {
    std::unique_ptr<T, void (*)(void*)> items;
    std::size_t size;
  };

  std::vector<Block> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
};

}  // namespace rpf
