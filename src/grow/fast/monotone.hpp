// Keeps a family's prediction monotone, by accounting for its jumps.
//
// A step on a box makes the prediction jump at the box's two edges, across the box's extent on the
// other predictors. The prediction is monotone if, at each cut of a monotone predictor, the jumps
// nowhere add up to a fall. Missing values are outside the order, so the cut above them is free.
#pragma once

#include <cmath>

#include "grow/fast/trees.hpp"

namespace rpf::fast {

// The steps that are allowed on a box. 0 always is.
struct Room {
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  double nearest(double step) const { return std::clamp(step, lowest, highest); }
  Room operator&(Room other) const {
    return {std::max(lowest, other.lowest), std::min(highest, other.highest)};
  }
};

class Jumps {
 public:
  explicit Jumps(const Settings& settings) : settings_(settings) {}

  // 1 or -1 if the prediction must rise or fall at this cut, and else 0.
  int direction(int k, Rank cut) const {
    return cut == kTop || cut <= (settings_.has_missing[k] ? 1 : 0) ? 0 : settings_.monotone[k];
  }

  // A lower bound, of at least 0, on the jump in that direction anywhere across the box.
  double slack(Box box, int k, Rank cut) const;

  // What the lower or the upper edge of `box` on one of its predictors leaves to a step.
  Room room(Box box, Interval interval, bool at_upper_edge) const;

  // Accounts for the steps of the halves of `box`.
  void add(Box box, int k, Rank cut, const double* steps);

 private:
  struct Jump {
    std::vector<Interval> across;
    double rise;  // in the predictor's direction
  };

  void add_jump(Box box, int k, Rank cut, double size);

  const Settings& settings_;
  std::map<std::pair<int, Rank>, std::vector<Jump>> jumps_;
};

}  // namespace rpf::fast
