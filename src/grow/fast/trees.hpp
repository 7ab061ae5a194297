// The trees of a family: on which predictors, and where, their leaves may be split.
#pragma once

#include "grow/fast/problem.hpp"

namespace rpf::fast {

// The ranks `lower <= rank < upper` of a predictor.
struct Interval {
  int predictor;
  Rank lower = 0;
  Rank upper = kTop;

  bool operator==(const Interval&) const = default;
};

// An interval for each predictor of a tree, in their order.
using Box = std::span<const Interval>;

Interval interval_of(Box box, int k);
std::vector<Interval> with_interval(Box box, Interval interval);

struct Tree {
  PredictorSet set;
  const PredictorSet* splittable;

  // By the predictor of a split, the limits of the tree to which the halves then belong, if any.
  std::map<int, const Limits*> limits;
};

class Trees {
 public:
  explicit Trees(const Problem& problem);

  // The result stays where it is.
  const Tree& on(const PredictorSet& set);

 private:
  const PredictorSet* splittable(const Tree& tree);

  const Settings& settings_;
  PredictorSet varying_;
  std::map<PredictorSet, PredictorSet> constrained_;
  std::map<PredictorSet, Tree> trees_;
};

}  // namespace rpf::fast
