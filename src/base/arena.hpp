// Memory that is handed out in pieces and taken back all at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace rpf {

// Keeps its blocks over `clear`, so that one family after another reuses the same pages.
template <class T>
class Arena {
 public:
  // Uninitialised room for `n` items. It never moves.
  T* take(std::size_t n) {
    while (current_ < blocks_.size() && used_ + n > blocks_[current_].size) {
      ++current_;
      used_ = 0;
    }
    if (current_ == blocks_.size()) {
      const std::size_t size = std::max(8 * n, kBlock);
      blocks_.push_back({std::unique_ptr<T[]>(new T[size]), size});
    }
    used_ += n;
    return blocks_[current_].items.get() + (used_ - n);
  }

  // Returns the last `n` items of the latest piece.
  void give_back(std::size_t n) { used_ -= n; }

  void clear() { current_ = used_ = 0; }

 private:
  static constexpr std::size_t kBlock = std::size_t{1} << 18;

  struct Block {
    std::unique_ptr<T[]> items;
    std::size_t size;
  };

  std::vector<Block> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
};

}  // namespace rpf
