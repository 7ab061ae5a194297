// A family's random stream. The draws are written out, because the distributions of the standard
// libraries differ; these are the ones of libstdc++, and so of R on Linux and Windows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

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

  // The first `k` items of a shuffle of lo .. hi - 1.
  void partial_shuffle(std::uint32_t lo, std::uint32_t hi, std::uint32_t k,
                       std::vector<std::uint32_t>& items) {
    const std::uint32_t width = hi - lo;
    items.resize(width);
    std::iota(items.begin(), items.end(), lo);
    for (std::uint32_t i = 0; i < k; ++i) {
      const auto ahead = static_cast<std::uint32_t>(uniform() * (width - i));
      std::swap(items[i], items[std::min(i + ahead, width - 1)]);
    }
    items.resize(k);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace rpf
