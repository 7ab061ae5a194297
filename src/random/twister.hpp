// The words of `std::mt19937_64`, made a block at a time. The standard library's engine is several
// times as slow, and would take a tenth of the growth's time.
#pragma once

#include <array>
#include <cstdint>

#include "base/simd.hpp"

namespace rpf {

class Twister {
 public:
  explicit Twister(std::uint64_t seed) {
    for (unsigned i = 0; i < kSize; ++i) {
      state_[i] = seed;
      seed = 6364136223846793005 * (seed ^ seed >> 62) + i + 1;
    }
  }

  std::uint64_t operator()() {
    if (next_ == kSize) [[unlikely]] {
      refill();
    }
    return words_[next_++];
  }

  void discard(std::size_t count) {
    while (next_ + count > kSize) [[unlikely]] {
      count -= kSize - next_;
      refill();
    }
    next_ += count;
  }

 private:
  static constexpr std::size_t kSize = 312, kShift = 156;

  RPF_NOINLINE void refill() {
    vectorised([this] {
      const auto twist = [this](std::size_t i, std::size_t next, std::size_t far) {
        const std::uint64_t x = (state_[i] & 0xffffffff80000000) | (state_[next] & 0x7fffffff);
        state_[i] = state_[far] ^ x >> 1 ^ ((0 - (x & 1)) & 0xb5026f5aa96619e9);
      };
      for (std::size_t i = 0; i < kShift; ++i) twist(i, i + 1, i + kShift);
      for (std::size_t i = kShift; i < kSize - 1; ++i) twist(i, i + 1, i - kShift);
      twist(kSize - 1, 0, kShift - 1);
      for (std::size_t i = 0; i < kSize; ++i) {
        std::uint64_t word = state_[i];
        word ^= word >> 29 & 0x5555555555555555;
        word ^= word << 17 & 0x71d67fffeda60000;
        word ^= word << 37 & 0xfff7eee000000000;
        words_[i] = word ^ word >> 43;
      }
    });
    next_ = 0;
  }

  std::array<std::uint64_t, kSize> state_, words_{};
  std::size_t next_ = kSize;
};

}  // namespace rpf
