// What all families of a forest are grown from.
#pragma once

#include <map>
#include <vector>

#include "base/box_sums.hpp"

namespace rpf::fast {

// A cell, in few enough bits for sixteen to be compared at once. It is below `kTop`.
using Rank = std::int16_t;
inline constexpr Rank kTop = std::numeric_limits<Rank>::max();

// The rows of a family's sample are dealt into this many folds to order thin factor levels.
inline constexpr std::size_t kInnerFolds = 5;

enum class LossKind {
  kSquared,
  kLogit,
  kTweedie,  // with a log link; the power 1 is Poisson's loss and 2 the Gamma loss
};

// The only cuts that a tree may have on some of its predictors, ascending.
using Limits = std::map<int, std::vector<Rank>>;

struct Settings {
  LossKind loss;
  std::size_t n_classes;
  double power;
  double learning_rate;
  std::size_t max_interaction;
  std::size_t min_leaf_rows;
  std::vector<PredictorSet> interaction_constraints;  // none: every set is allowed
  std::vector<int> monotone;                          // -1, 0 or 1 for each predictor
  std::vector<bool> has_missing;
  std::vector<int> factors;           // the predictors whose cells each family orders for itself
  std::vector<PredictorSet> planted;  // each family starts by growing a whole tree on each

  std::map<PredictorSet, Limits> allowed_cuts;  // for some trees
};

// A value for each row. `weights` and `offset` may be empty.
struct Observations {
  std::span<const double> outcome;
  std::span<const double> weights;
  std::span<const double> offset;
  std::span<const std::int32_t> inner_folds;

  double weight(Row row) const { return weights.empty() ? 1 : weights[row]; }
  double shift(Row row) const { return offset.empty() ? 0 : offset[row]; }
};

class Problem {
 public:
  // The arrays of `observations` must outlive the problem.
  Problem(Cells cells, Observations observations, Settings settings);

  const Observations observations;
  const Settings settings;

  std::size_t n_rows() const { return observations.outcome.size(); }
  std::size_t n_predictors() const { return n_ranks_.size(); }

  // With more than two classes, each has a score while growing, and the first is then subtracted.
  std::size_t n_grown_scores() const { return settings.n_classes > 2 ? settings.n_classes : 1; }
  std::size_t n_scores() const { return settings.n_classes > 2 ? settings.n_classes - 1 : 1; }

  const Rank* ranks(Row row) const { return &ranks_[row * n_predictors()]; }
  Rank n_ranks(int k) const { return n_ranks_[k]; }

 private:
  std::vector<Rank> n_ranks_;
  std::vector<Rank> ranks_;
};

}  // namespace rpf::fast
