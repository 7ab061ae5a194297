// "L1": the residuals and mean steps of "L2", scored by the change in absolute error.
#pragma once

#include <cmath>

#include "grow/exact/losses/squared.hpp"
#include "grow/exact/sides.hpp"

namespace rpf {

class AbsoluteLoss : public SquaredLoss {
 public:
  AbsoluteLoss(const Problem& problem, Sides& sides) : SquaredLoss(problem, sides), sides_(sides) {}

  double score(const Division& division) override {
    const auto [lower_rows, upper_rows] = sides_.by_position(division.order, division.threshold);
    double score = 0;
    for (std::size_t v = 0; v < n_scores_; ++v) {
      const auto add_side = [&](const Region& side, Rows rows) {
        const double step = side.sums[v] / side.n_rows;
        for (const Row row : rows) {
          const double residual = terms_of(row)[v];
          score += std::abs(residual - step) - std::abs(residual);
        }
      };
      add_side(division.lower, lower_rows);
      add_side(division.upper, upper_rows);
    }
    return score;
  }

 private:
  Sides& sides_;
};

}  // namespace rpf
