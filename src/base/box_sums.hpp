// Sums of weighted boxes: the form of trees, components and coarse forms alike.
#pragma once

#include <algorithm>
#include <vector>

#include "base/types.hpp"

namespace rpf {

// Predictor numbers, ascending.
using PredictorSet = std::vector<int>;

// `set` with `k` added.
inline PredictorSet joined(PredictorSet set, int k) {
  const auto place = std::ranges::lower_bound(set, k);
  if (place == set.end() || *place != k) set.insert(place, k);
  return set;
}

// Several box sums in flat arrays. A box holds the cells `lower <= cell < upper` on each
// predictor of its sum. Without `upper`, every box is open above, and is called a corner.
struct BoxSums {
  Matrix<const std::int32_t> sets;        // a row a sum, padded with -1
  std::span<const std::int64_t> offsets;  // where each sum's boxes start, then their number
  Matrix<const Cell> lower;               // a row a box, as wide as `sets`
  Matrix<const Cell> upper;
  Matrix<const double> weights;  // a row a box, a column a score

  std::size_t size() const { return sets.rows; }
  std::size_t first(std::size_t sum) const { return static_cast<std::size_t>(offsets[sum]); }
  std::size_t last(std::size_t sum) const { return first(sum + 1); }
  Cell upper_edge(std::size_t box, std::size_t axis) const {
    return upper.data ? upper[box][axis] : kOpen;
  }
  PredictorSet set(std::size_t sum) const {
    const auto padded = sets.row(sum);
    return {padded.begin(), std::ranges::find(padded, -1)};
  }
};

// The arrays of box sums that the core has made.
struct OwnedBoxSums {
  std::size_t width = 0;
  std::size_t n_scores = 0;
  std::vector<std::int32_t> sets;
  std::vector<std::int64_t> offsets = {0};
  std::vector<Cell> lower;
  std::vector<Cell> upper;
  std::vector<double> weights;

  // Declares a further sum of `n_boxes` boxes, which the caller supplies.
  void add_sum(const PredictorSet& set, std::size_t n_boxes) {
    sets.insert(sets.end(), set.begin(), set.end());
    sets.resize(offsets.size() * width, -1);
    offsets.push_back(offsets.back() + static_cast<std::int64_t>(n_boxes));
  }
};

}  // namespace rpf
