#include "grow/fast/trees.hpp"

#include <utility>

namespace rpf::fast {

Interval interval_of(Box box, int k) {
  const auto found = std::ranges::find(box, k, &Interval::predictor);
  return found == box.end() ? Interval{k} : *found;
}

std::vector<Interval> with_interval(Box box, Interval interval) {
  const auto same = std::ranges::equal_range(box, interval.predictor, {}, &Interval::predictor);
  std::vector<Interval> result;
  result.reserve(box.size() + 1);
  result.assign(box.begin(), same.begin());
  result.push_back(interval);
  result.insert(result.end(), same.end(), box.end());
  return result;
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
