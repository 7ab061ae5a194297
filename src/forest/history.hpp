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

  // Each family splits these predictors' cells in an order of its own. Its row of `places` holds
  // the place of each of their cells in that order, predictor by predictor.
  std::span<const int> factors = {};
  Matrix<const Cell> places = {};
};

// Which leaf each split divided. In a family, node 0 is the root, and its split s makes the nodes
// 2s + 1 (the lower half) and 2s + 2.
struct Lineage {
  std::vector<std::int32_t> parents;
  std::vector<std::uint8_t> replaces;  // whether the halves take their parent's place
  std::vector<std::int32_t> orders;    // of the halves' tree
};

// The one reading of a history's slots. It takes little memory, however wide the trees are.
Lineage lineage_of(const History& history, bool delete_leaves, Workers& workers);

struct GrownLeaves {
  OwnedBoxSums trees;  // by size, then by predictors; the leaves by family, then by slot
  std::vector<std::int32_t> families;
};

// A leaf on reordered cells gives a box for each run of them.
// Throws `std::invalid_argument` for a split that no growth could have made.
GrownLeaves leaves_of(const History& history, bool delete_leaves, std::span<const Cell> n_cells,
                      Workers& workers);

}  // namespace rpf
