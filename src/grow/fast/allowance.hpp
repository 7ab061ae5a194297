// Bounds the boxes that a family's leaves on factors turn into.
//
// In the forest's order of the levels, a leaf is a box for each run of its levels, and the runs of
// several factors multiply. So a family earns some boxes with each split, and cannot overspend.
#pragma once

#include "grow/fast/trees.hpp"

namespace rpf::fast {

class Allowance {
 public:
  explicit Allowance(const Problem& problem) : n_levels_(problem.n_predictors()) {
    for (const int k : problem.settings.factors) left_ += 8 * (n_levels_[k] = problem.n_ranks(k));
  }

  bool covers(Box box, int k, Rank cut) const { return cost(box, k, cut) <= left_; }
  void pay(Box box, int k, Rank cut) { left_ += kIncome - cost(box, k, cut); }

 private:
  static constexpr double kIncome = 64;  // boxes for each split

  // The most runs that the levels of an interval can form in any other order.
  double n_runs(Interval interval) const {
    const int all = n_levels_[interval.predictor];
    const int inside = std::min<int>(interval.upper, all) - interval.lower;
    return all ? std::min(inside, all - inside + 1) : 1;
  }

  // The most boxes that a split can add.
  double cost(Box box, int k, Rank cut) const {
    const Interval whole = interval_of(box, k);
    double across = 1, along = n_runs({k, whole.lower, cut}) + n_runs({k, cut, whole.upper});
    for (const Interval interval : box) {
      interval.predictor == k ? along -= n_runs(interval) : across *= n_runs(interval);
    }
    return across * along;
  }

  std::vector<int> n_levels_;  // 0 for a predictor whose order is fixed
  double left_ = 4096;
};

}  // namespace rpf::fast
