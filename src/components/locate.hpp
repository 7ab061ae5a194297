// Finds the cells of coded values.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/types.hpp"

namespace rpf {

// Equal intervals over the range of some cuts. A larger value is never in an earlier bucket, even
// after rounding, so a value's bucket leaves only that bucket's cuts to be searched.
class Buckets {
 public:
  Buckets(std::span<const double> cuts, std::size_t count)
      : last_(static_cast<double>(count - 1)), width_(cuts.size()), starts_(count + 1) {
    if (count == 1) return;
    // A first cut of -inf sets the missing values apart.
    low_ = cuts[std::isinf(cuts.front())];
    scale_ = last_ / std::abs(cuts.back() - low_);
    for (const double cut : cuts) ++starts_[of(cut) + 1];
    width_ = static_cast<std::size_t>(std::ranges::max(starts_));
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Cell& start : starts_) start = std::min(start, static_cast<Cell>(cuts.size() - width_));
  }

  // A value is above the cuts before `start`, and below those from `start + width` on.
  Cell start(double value) const { return starts_[of(value)]; }
  std::size_t width() const { return width_; }

 private:
  // In this order of the arguments, a missing value counts as `low_`. Infinity times 0 is `last_`.
  std::int32_t of(double value) const {
    return static_cast<std::int32_t>(std::min(last_, (std::max(low_, value) - low_) * scale_));
  }

  double last_, low_ = 0, scale_ = 0;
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
  const Buckets buckets(cuts, pay ? std::min({8 * cuts.size(), values.size() / 2, most}) : 1);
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
