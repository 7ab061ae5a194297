// What "logit" and "exponential" share: a region's loss includes one pseudo-row, which sits at
// its mean score and belongs to every class alike, and a split must gain something to count.
#pragma once

#include <algorithm>
#include <cmath>

#include "grow/exact/losses/loss.hpp"

namespace rpf {

// A row's first terms are its scores.
class PenalisedLoss : public Loss {
 public:
  PenalisedLoss(const Problem& problem, std::size_t n_other_terms)
      : Loss(problem, problem.n_scores() + n_other_terms),
        n_classes_(problem.n_classes),
        class_share_(1 / static_cast<double>(problem.n_classes)),
        sums_(stride_) {}

  double leaf_value(const Region& leaf) final { return assess(leaf).value; }

  double score(const Division& division) final {
    const Assessment lower = assess(division.lower), upper = assess(division.upper);
    const double score = (lower.value + upper.value) - division.leaf_value;
    return std::isfinite(score) && score < -1e-12 * (lower.scale + upper.scale) ? score : kVoid;
  }

  void fit(const Region&, Rows by_position, double* step) final {
    std::ranges::fill(sums_, 0);
    add_terms(terms(), by_position, sums_.data());
    best_step({sums_.data(), static_cast<double>(by_position.size())}, by_position, step);
    std::replace_if(step, step + n_scores_, [](double c) { return !std::isfinite(c); }, 0.0);
  }

 protected:
  struct Assessment {
    double value;  // the penalised loss after the best step, up to a part that cancels
    double scale;  // a gain below 1e-12 of this is taken for rounding
  };

  virtual Assessment assess(const Region& region) = 0;
  virtual void best_step(const Region& region, Rows by_position, double* step) = 0;

  const std::size_t n_classes_;
  const double class_share_;

 private:
  std::vector<double> sums_;
};

}  // namespace rpf
