// Finds the cells of coded values.
#pragma once

#include <algorithm>

#include "base/types.hpp"

namespace rpf {

// The number of `cuts` at or below each value, which is 0 for a missing one. The binary searches
// of several values advance together, so that they wait for memory at the same time.
inline void locate(std::span<const double> cuts, std::span<const double> values, Cell* cells) {
  constexpr std::size_t kTogether = 32;
  std::fill_n(cells, values.size(), 0);
  for (std::size_t first = 0; first < values.size(); first += kTogether) {
    const std::size_t last = std::min(first + kTogether, values.size());
    for (auto n_open = static_cast<Cell>(cuts.size()) + 1; n_open > 1; n_open -= n_open / 2) {
      const Cell half = n_open / 2;
      for (std::size_t i = first; i < last; ++i) {
        cells[i] += half & -Cell{cuts[cells[i] + half - 1] <= values[i]};
      }
    }
  }
}

}  // namespace rpf
