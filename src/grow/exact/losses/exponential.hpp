// "exponential": the loss of AdaBoost for two classes, and of SAMME for more.
#pragma once

#include "grow/exact/losses/penalised.hpp"

namespace rpf {

// A row's terms are its scores, and then one for each class: its weight for its own, and else 0.
class ExponentialLoss : public PenalisedLoss {
 public:
  explicit ExponentialLoss(const Problem& problem)
      : PenalisedLoss(problem, problem.n_classes), by_class_(problem.n_classes) {}

  void reset(const Bag& bag) override {
    std::ranges::fill(terms_, 0);
    for (const Row row : bag.rows) terms_of(row)[n_scores_ + class_of(row)] = 1;
  }

  void update(Rows rows, const double* step) override {
    for (std::size_t k = 0; k < n_classes_; ++k) by_class_[k] = std::exp(-margin(step, k));
    for (const Row row : rows) {
      double* const terms = terms_of(row);
      for (std::size_t v = 0; v < n_scores_; ++v) terms[v] += step[v];
      terms[n_scores_ + class_of(row)] *= by_class_[class_of(row)];
    }
  }

 private:
  // A row of class `k` has the loss exp(-margin).
  double margin(const double* scores, std::size_t k) const {
    if (n_classes_ > 2) return scores[k];
    return k == 1 ? 0.5 * scores[0] : -0.5 * scores[0];
  }

  // Leaves the logarithm of each class's penalised weight in `by_class_`, and returns their mean.
  double mean_log_weight(const Region& region, double& total_weight) {
    double sum = total_weight = 0;
    for (std::size_t k = 0; k < n_classes_; ++k) {
      const double pseudo = class_share_ * std::exp(-margin(region.sums, k) / region.n_rows);
      const double weight = region.sums[n_scores_ + k] + pseudo;
      total_weight += weight;
      sum += by_class_[k] = std::log(weight);
    }
    return sum / static_cast<double>(n_classes_);
  }

  Assessment assess(const Region& region) override {
    double scale;
    const double mean = mean_log_weight(region, scale);
    return {static_cast<double>(n_classes_) * std::exp(mean), scale};
  }

  void best_step(const Region& region, Rows, double* step) override {
    double scale;
    const double mean = mean_log_weight(region, scale);
    for (std::size_t v = 0; v < n_scores_; ++v) {
      step[v] = n_classes_ == 2 ? by_class_[1] - by_class_[0] : by_class_[v] - mean;
    }
  }

  std::vector<double> by_class_;
};

}  // namespace rpf
