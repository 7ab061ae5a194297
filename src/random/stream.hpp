// A family's random stream. The distributions are implemented here, because those of the standard
// libraries differ. These are the ones of libstdc++, which R uses on Linux and Windows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "random/twister.hpp"

namespace rpf {

class Stream {
 public:
  explicit Stream(std::uint64_t seed) : engine_(seed) {}

  // In [0, 1).
  double uniform() {
    // Both halves convert exactly, so their sum rounds as the whole word would, without a branch.
    const std::uint64_t word = engine_();
    const double high = static_cast<double>(static_cast<std::uint32_t>(word >> 32));
    const double low = static_cast<double>(static_cast<std::uint32_t>(word));
    return std::min(high * 0x1p-32 + low * 0x1p-64, 1 - 0x1p-53);
  }

  // In [lo, hi), by Lemire's method.
  std::uint32_t integer(std::uint32_t lo, std::uint32_t hi) {
    const std::uint64_t width = hi - lo;
    std::uint64_t word = engine_();
    while (word * width < width && word * width < (0 - width) % width) word = engine_();
    const std::uint64_t carry = ((word & 0xffffffff) * width) >> 32;
    return lo + static_cast<std::uint32_t>(((word >> 32) * width + carry) >> 32);
  }

  // Puts the first `k` of a shuffle of `width` items into `chosen`, and leaves `items` in disorder.
  void partial_shuffle(std::uint32_t* items, std::uint32_t width, std::uint32_t k,
                       std::uint32_t* chosen) {
    for (std::uint32_t i = 0; i < k; ++i) {
      const auto ahead = static_cast<std::uint32_t>(uniform() * (width - i));
      chosen[i] = std::exchange(items[std::min(i + ahead, width - 1)], items[i]);
    }
  }

  // Advances the stream as a shuffle of `width` items would. R shuffles even if it takes them all.
  void skip_shuffle(std::uint32_t width) { engine_.discard(width); }

 private:
  Twister engine_;
};

}  // namespace rpf
