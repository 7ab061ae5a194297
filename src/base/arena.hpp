// Memory that is handed out in pieces and taken back all at once.
#pragma once

#include <algorithm>
#include <vector>

#include "base/buffer.hpp"

namespace rpf {

// Keeps its blocks over `clear`, so that one family after another reuses the same pages.
template <class T>
class Arena {
 public:
  static constexpr std::size_t kSlack = 128;

  // Room for `n` items, which never moves. It and the `kSlack` items after it hold zeros, or what
  // was last written there.
  T* take(std::size_t n) {
    while (current_ < blocks_.size() && used_ + n + kSlack > blocks_[current_].size()) {
      ++current_;
      used_ = 0;
    }
    if (current_ == blocks_.size()) {
      blocks_.emplace_back(std::max(8 * n, blocks_.empty() ? kFirstBlock : kBlock) + kSlack);
    }
    used_ += n;
    return blocks_[current_].data() + (used_ - n);
  }

  void clear() { current_ = used_ = 0; }

 private:
  static constexpr std::size_t kFirstBlock = 1 << 16, kBlock = 1 << 22;

  std::vector<Buffer<T>> blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
};

}  // namespace rpf
