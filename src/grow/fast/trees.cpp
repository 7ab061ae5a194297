#include "grow/fast/trees.hpp"

#include <utility>

namespace rpf::fast {

Interval interval_of(const Box& box, int k) {
  const auto found = std::ranges::find(box, k, &Interval::predictor);
  return found == box.end() ? Interval{k} : *found;
}

Box with_interval(Box box, Interval interval) {
  const auto place = std::ranges::lower_bound(box, interval.predictor, {}, &Interval::predictor);
  if (place != box.end() && place->predictor == interval.predictor) {
    *place = interval;
  } else {
    box.insert(place, interval);
  }
  return box;
}

Trees::Trees(const Problem& problem) : settings_(problem.settings) {
  for (int k = 0; std::cmp_less(k, problem.n_predictors()); ++k) {
    if (problem.n_ranks(k) > 1) varying_.push_back(k);
  }
}

const Tree& Trees::on(const PredictorSet& set) {
  const auto [place, is_new] = trees_.try_emplace(set);
  Tree& tree = place->second;
  if (!is_new) return tree;
  tree.set = set;
  tree.splittable = splittable(tree);
  if (settings_.allowed_cuts.empty()) return tree;
  for (const int k : *tree.splittable) {
    const auto found = settings_.allowed_cuts.find(joined(set, k));
    if (found != settings_.allowed_cuts.end()) tree.limits[k] = &found->second;
  }
  return tree;
}

const PredictorSet* Trees::splittable(const Tree& tree) {
  if (tree.set.size() >= settings_.max_interaction) return &tree.set;
  if (settings_.interaction_constraints.empty()) return &varying_;
  PredictorSet allowed;
  for (const PredictorSet& constraint : settings_.interaction_constraints) {
    if (!std::ranges::includes(constraint, tree.set)) continue;
    allowed.insert(allowed.end(), constraint.begin(), constraint.end());
  }
  std::ranges::sort(allowed);
  PredictorSet& result = constrained_[tree.set];
  std::ranges::set_intersection(varying_, allowed, std::back_inserter(result));
  return &result;
}

}  // namespace rpf::fast
