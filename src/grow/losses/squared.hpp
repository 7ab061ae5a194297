// "L2": squared error, on the outcome or on the classes' indicators. The terms are residuals.
#pragma once

#include "grow/losses/loss.hpp"

namespace rpf {

class SquaredLoss : public Loss {
 public:
  explicit SquaredLoss(const Problem& problem) : Loss(problem, problem.n_scores()) {}

  void reset() override;
  void screen(Trials& trials) override;
  double score(const Division& division) override;
  void fit(const Region& searched, Rows by_position, double* step) override;
  void update(Rows rows, const double* step) override;

 private:
  double largest_ = 0;  // no residual is larger in magnitude
  std::vector<double> below_, best_possible_;
};

}  // namespace rpf
