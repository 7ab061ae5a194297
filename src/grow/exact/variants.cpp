#include "grow/exact/variants.hpp"

#include <stdexcept>

#include "grow/exact/losses/absolute.hpp"
#include "grow/exact/losses/exponential.hpp"
#include "grow/exact/losses/logit.hpp"
#include "grow/exact/losses/squared.hpp"
#include "grow/exact/structures/leaf.hpp"
#include "grow/exact/structures/leaf_binned.hpp"
#include "grow/exact/structures/target_tree_then_leaf.hpp"
#include "grow/exact/structures/tree_then_all_leaves.hpp"
#include "grow/exact/structures/tree_then_leaf.hpp"

namespace rpf {

std::unique_ptr<Loss> make_loss(const Problem& problem, Sides& sides) {
  switch (problem.settings.loss) {
    case LossKind::kL2:
      return std::make_unique<SquaredLoss>(problem, sides);
    case LossKind::kL1:
      return std::make_unique<AbsoluteLoss>(problem, sides);
    case LossKind::kLogit:
      return std::make_unique<LogitLoss>(problem);
    case LossKind::kExponential:
      return std::make_unique<ExponentialLoss>(problem);
  }
  throw std::invalid_argument("unknown loss");
}

std::unique_ptr<Structure> make_structure(const Growth& growth) {
  switch (growth.problem.settings.split_structure) {
    case SplitStructure::kLeaf:
      return std::make_unique<LeafStructure>(growth);
    case SplitStructure::kLeafBinned:
      return std::make_unique<LeafBinned>(growth);
    case SplitStructure::kTreeThenLeaf:
      return std::make_unique<TreeThenLeaf>(growth);
    case SplitStructure::kTreeThenAllLeaves:
      return std::make_unique<TreeThenAllLeaves>(growth);
    case SplitStructure::kTargetTreeThenLeaf:
      return std::make_unique<TargetTreeThenLeaf>(growth);
  }
  throw std::invalid_argument("unknown split structure");
}

bool needs_positions(const Settings& settings) {
  return settings.loss != LossKind::kL2 ||
         settings.split_structure == SplitStructure::kTreeThenLeaf ||
         settings.split_structure == SplitStructure::kTreeThenAllLeaves;
}

}  // namespace rpf
