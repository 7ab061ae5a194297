// Finds the best of a round's thresholds.
#pragma once

#include <optional>

#include "grow/exact/losses/loss.hpp"
#include "grow/exact/sides.hpp"

namespace rpf {

struct Winner {
  Entry entry;
  Slot slot;
  int predictor;
  Cell cut;
  Region lower, upper;  // valid until the next search
};

class Search {
 public:
  Search(Loss& loss, Sides& sides);

  // The lowest score wins; of equal ones, the first met.
  std::optional<Winner> best(Trials& trials);

 private:
  void add_up(const Trial& trial, std::span<const Threshold> thresholds);

  Loss& loss_;
  Sides& sides_;
  const Matrix<const double> terms_;
  std::vector<double> total_, bin_;
  std::vector<double> side_sums_;  // for each threshold of a trial, the lower then the upper
  std::vector<double> winning_sums_;
};

}  // namespace rpf
