// "logit": log-loss, with the log-odds of each class against the first as scores.
#pragma once

#include "grow/exact/losses/penalised.hpp"

namespace rpf {

// A row's terms are its scores, its negative gradient and its Hessian's lower triangle.
class LogitLoss : public PenalisedLoss {
 public:
  explicit LogitLoss(const Problem& problem);

  void reset(const Bag& bag) override;
  void fit_root(const Region& all, Rows by_position, double* step) override;
  void update(Rows rows, const double* step) override;

 private:
  Assessment assess(const Region& region) override;
  void best_step(const Region& region, Rows by_position, double* step) override;

  void refresh(Row row);
  void add_curvature_bound(double* hessian) const;
  void group_rows(Rows by_position);
  double objective(const double* step, std::vector<double>& sums);
  double newton_direction(const double* step, const std::vector<double>& sums);
  void minimise(double* step);

  const std::size_t n_pairs_;
  std::vector<double> mean_, shifted_, probabilities_, gradient_, hessian_;

  // For the exact step. Rows of the same class and scores form a group and share their terms.
  const std::size_t group_stride_;
  std::vector<Row> group_leaders_, group_of_position_, hashed_groups_;
  std::vector<double> group_terms_, sums_here_, sums_ahead_, ahead_;
};

}  // namespace rpf
