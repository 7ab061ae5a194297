// Finds the cells of coded values.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/types.hpp"

namespace rpf {

// Intervals over the range of some cuts. A larger value is never in an earlier bucket, even after
// rounding, so a value's bucket leaves only that bucket's cuts to be searched.
class Buckets {
 public:
  Buckets(std::span<const double> cuts, std::size_t count) : width_(cuts.size()), starts_(1) {
    if (count == 1) return;
    // A first cut of -inf sets the missing values apart.
    const auto finite = cuts.subspan(std::isinf(cuts.front()));
    low_ = finite.front();
    range_ = std::min(finite.back() - low_, 1e300);
    // The bits of a distance grow with its logarithm. With twice as much as the median distance
    // added, the buckets are nearly even for even cuts, and narrow at the start for skewed ones.
    base_ = std::clamp(2 * (finite[finite.size() / 2] - low_), 1e-300, 1e300);
    const std::uint64_t n_patterns = bits(base_ + range_) - bits(base_);
    shift_ = std::bit_width(n_patterns / count);
    starts_.resize((n_patterns >> shift_) + 2);
    for (const double cut : cuts) ++starts_[of(cut) + 1];
    width_ = static_cast<std::size_t>(std::ranges::max(starts_));
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Cell& start : starts_) start = std::min(start, static_cast<Cell>(cuts.size() - width_));
  }

  // A value is above the cuts before `start`, and below those from `start + width` on.
  Cell start(double value) const { return starts_[of(value)]; }
  std::size_t width() const { return width_; }

 private:
  static std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

  // In this order of the arguments, a missing value counts as `low_`.
  std::size_t of(double value) const {
    return (bits(base_ + std::min(range_, std::max(low_, value) - low_)) - bits(base_)) >> shift_;
  }

  double low_ = 0, range_ = 0, base_ = 0;
  std::uint64_t shift_ = 0;
  std::size_t width_;
  std::vector<Cell> starts_;
};

// The number of `cuts` at or below each value, which is 0 for a missing one. The binary searches
// of several values advance together, so that they wait for memory at the same time.
inline void locate(std::span<const double> cuts, std::span<const double> values, Cell* cells) {
  constexpr std::size_t kTogether = 32;
  if (cuts.empty()) return void(std::fill_n(cells, values.size(), 0));
  // A bucket takes about as long to make as a step of a search, and many would leave the cache.
  const bool pay = cuts.size() > 3 && values.size() > 64 + cuts.size() / 2;
  const std::size_t most = std::max<std::size_t>(1 << 16, cuts.size() / 2);
  const Buckets buckets(cuts, pay ? std::min({32 * cuts.size(), values.size() / 2, most}) : 1);
  const auto search = [&]<std::size_t... kEach>(std::size_t first, std::index_sequence<kEach...>) {
    const double* const some = values.data() + first;
    std::size_t found[] = {(pay ? static_cast<std::size_t>(buckets.start(some[kEach])) : 0)...};
    for (std::size_t n_open = buckets.width() + 1; n_open > 1; n_open -= n_open / 2) {
      const std::size_t half = n_open / 2;
      const double* const middle = cuts.data() + (half - 1);
      ((found[kEach] += half * (some[kEach] >= middle[found[kEach]])), ...);
    }
    ((cells[first + kEach] = static_cast<Cell>(found[kEach])), ...);
  };
  std::size_t first = 0;
  for (; first + kTogether <= values.size(); first += kTogether) {
    search(first, std::make_index_sequence<kTogether>());
  }
  for (; first < values.size(); ++first) search(first, std::make_index_sequence<1>());
}

}  // namespace rpf
