// A forest as the sequence of its splits, and the leaves that follow from it.
#pragma once

#include "base/box_sums.hpp"
#include "base/workers.hpp"

namespace rpf {

struct History {
  std::span<const std::int64_t> offsets;  // where each family's splits start, then their number
  Matrix<const std::int32_t> splits;      // round, slot, predictor, cut
  Matrix<const double> steps;             // the lower half's scores, then the upper half's
  Matrix<const double> roots;             // each family's value if it has no split
};

struct GrownLeaves {
  OwnedBoxSums trees;  // by size, then by predictors; the leaves by family, then by slot
  std::vector<std::int32_t> families;
};

// Throws `std::invalid_argument` for a split that no growth could have made.
GrownLeaves leaves_of(const History& history, bool delete_leaves, std::span<const Cell> n_cells,
                      Workers& workers);

}  // namespace rpf
