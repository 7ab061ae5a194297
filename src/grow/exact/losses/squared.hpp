// "L2": squared error, on the outcome or on the classes' indicators. The terms are residuals.
#pragma once

#include <optional>

#include "grow/exact/losses/loss.hpp"
#include "grow/exact/losses/screen.hpp"

namespace rpf {

class SquaredLoss : public Loss {
 public:
  SquaredLoss(const Problem& problem, const Sides& sides) : Loss(problem, problem.n_scores()) {
    if (problem.is_screened()) screen_.emplace(problem, terms_, sides);
  }

  void reset(const Bag& bag) override {
    for (const Row row : bag.rows) {
      for (std::size_t v = 0; v < n_scores_; ++v) {
        terms_of(row)[v] = n_scores_ == 1 ? problem_.outcome[row] : class_of(row) == v;
      }
    }
    if (screen_) screen_->reset(bag);
  }

  void screen(Trials& trials) override {
    if (screen_) screen_->drop_losers(trials);
  }

  double score(const Division& division) override {
    double score = 0;
    for (std::size_t v = 0; v < n_scores_; ++v) {
      for (const Region& side : {division.lower, division.upper}) {
        score -= side.sums[v] * side.sums[v] / side.n_rows;
      }
    }
    return score;
  }

  void fit(const Region& searched, Rows, double* step) override {
    for (std::size_t v = 0; v < n_scores_; ++v) step[v] = searched.sums[v] / searched.n_rows;
  }

  void update(Rows rows, const double* step) override {
    for (std::size_t v = 0; v < n_scores_; ++v) {
      const double change = step[v];
      for (const Row row : rows) terms_of(row)[v] -= change;
    }
    if (screen_) screen_->update(rows);
  }

 private:
  std::optional<Screen> screen_;
};

}  // namespace rpf
