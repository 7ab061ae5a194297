// The settings of a growth, under the names that users know.
#pragma once

#include <vector>

#include "base/box_sums.hpp"

namespace rpf {

enum class SplitStructure {
  kLeaf,
  kLeafBinned,
  kTreeThenLeaf,
  kTreeThenAllLeaves,
  kTargetTreeThenLeaf,
};

enum class LossKind { kL2, kL1, kLogit, kExponential };

struct Settings {
  std::size_t max_interaction;
  SplitStructure split_structure;
  std::uint32_t n_try_split_points;
  double share_candidates;
  std::uint32_t max_candidates;
  double split_decay_rate;
  bool delete_leaves;
  std::uint32_t min_leaf_rows;
  std::vector<PredictorSet> interaction_constraints;
  LossKind loss;
  bool exact_step;
  bool deterministic;
  bool exact_draw;
};

}  // namespace rpf
