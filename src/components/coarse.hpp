// The coarse form of a component: on some predictors, its mean within each of a few cells.
#pragma once

#include <map>

#include "components/axes.hpp"
#include "components/corners.hpp"

namespace rpf {

// The ascending cuts of each coarse predictor. Empty for a component as it is.
using Form = std::map<int, std::vector<Cell>>;

// Within the coarse cell that a corner falls into, its indicator becomes the share of that cell's
// training mass at or above it. That is a part of its weight at the cell's start, and the rest at
// the cell's end.
inline void coarsen(Corners& corners, const PredictorSet& set, const Form& form,
                    const Axes& training) {
  for (const auto& [k, cuts] : form) {
    const auto axis = static_cast<std::size_t>(std::ranges::find(set, k) - set.begin());
    const std::span<const Fixed> below = training.mass_below(k);
    for (std::size_t i = 0, n = corners.size(); i < n; ++i) {
      const Cell cell = corners.cells(i)[axis];
      std::size_t j = 0;
      for (const Cell cut : cuts) j += cut <= cell;
      const Cell start = j == 0 ? 0 : cuts[j - 1];
      if (cell == start) continue;
      const bool is_last = j == cuts.size();
      const Fixed to_end = is_last ? below.back() : below[cuts[j]];
      const double share = (to_end - below[cell]) / std::max<double>(to_end - below[start], 1);
      const std::size_t rest = corners.copy(corners, i);
      corners.cells(i)[axis] = start;
      for (std::size_t v = 0; v < corners.n_scores; ++v) {
        const auto whole = static_cast<double>(static_cast<std::int64_t>(corners.weights(i)[v]));
        corners.weights(i)[v] = static_cast<Fixed>(static_cast<std::int64_t>(whole * share));
        corners.weights(rest)[v] -= corners.weights(i)[v];
      }
      if (is_last) {
        corners.resize(rest);
      } else {
        corners.cells(rest)[axis] = cuts[j];
      }
    }
  }
}

}  // namespace rpf
