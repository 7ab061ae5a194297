#include "grow/losses/squared.hpp"

#include <algorithm>
#include <cmath>

namespace rpf {
namespace {

// Independent partial sums, which the processor overlaps.
inline double sum_in_any_order(const double* residuals, const Row* row, const Row* end) {
  double a = 0, b = 0, c = 0, d = 0;
  for (; end - row >= 4; row += 4) {
    a += residuals[row[0]];
    b += residuals[row[1]];
    c += residuals[row[2]];
    d += residuals[row[3]];
  }
  for (; row != end; ++row) a += residuals[*row];
  return (a + b) + (c + d);
}

// How far apart two orders of summation can put the score of a leaf of `size` rows. A sum is off
// by at most size^2 * unit * largest, a side's by twice that, and a side's mean is at most
// `largest`.
inline double score_slack(double size, double largest) {
  constexpr double kUnit = 0x1p-53;
  const double apart = 5 * size * size * kUnit * largest;
  return 2 * apart * (2 * largest + apart) + 16 * kUnit * size * largest * largest;
}

}  // namespace

void SquaredLoss::reset() {
  largest_ = 0;
  for (Row row = 0; row < problem_.n_rows(); ++row) {
    largest_ = std::max(largest_, std::abs(problem_.outcome[row]));
    for (std::size_t v = 0; v < n_scores_; ++v) {
      terms_of(row)[v] = n_scores_ == 1 ? problem_.outcome[row] : class_of(row) == v;
    }
  }
}

// R's sums add one row at a time, each waiting for the last. Sums in any order are several times
// as fast, and close enough to rule out all trials but the winner and its near-ties.
void SquaredLoss::screen(Trials& trials) {
  if (n_scores_ > 1) return;
  double assured = 0;  // a gain that some trial has for certain
  best_possible_.clear();
  for (const Trial& trial : trials.list) {
    const auto thresholds = trials.thresholds(trial);
    if (below_.size() < thresholds.size()) below_.resize(thresholds.size());
    const Row* const rows = trial.order->rows;
    const Row* from = rows;
    double total = 0;
    for (std::size_t j = 0; j < thresholds.size(); ++j) {
      below_[j] = total += sum_in_any_order(terms_.data(), from, rows + thresholds[j].below);
      from = rows + thresholds[j].below;
    }
    total += sum_in_any_order(terms_.data(), from, rows + trial.order->size);

    const double size = trial.order->size;
    double gain = 0;
    for (std::size_t j = 0; j < thresholds.size(); ++j) {
      const double a = thresholds[j].below, s = below_[j], b = total - s;
      gain = std::max(gain, (s * s * (size - a) + b * b * a) / (a * (size - a)));
    }
    const double slack = score_slack(size, largest_);
    best_possible_.push_back(gain + slack);
    assured = std::max(assured, gain - slack);
  }
  std::size_t n_kept = 0;
  for (std::size_t i = 0; i < trials.list.size(); ++i) {
    if (best_possible_[i] >= assured) trials.list[n_kept++] = trials.list[i];
  }
  trials.list.resize(n_kept);
}

double SquaredLoss::score(const Division& division) {
  double score = 0;
  for (std::size_t v = 0; v < n_scores_; ++v) {
    for (const Region& side : {division.lower, division.upper}) {
      score -= side.sums[v] * side.sums[v] / side.size;
    }
  }
  return score;
}

void SquaredLoss::fit(const Region& searched, Rows, double* step) {
  for (std::size_t v = 0; v < n_scores_; ++v) step[v] = searched.sums[v] / searched.size;
}

void SquaredLoss::update(Rows rows, const double* step) {
  for (std::size_t v = 0; v < n_scores_; ++v) {
    double* const residuals = terms_.data() + v;
    const double change = step[v];
    double largest = largest_;
    for (const Row row : rows) {
      largest = std::max(largest, std::abs(residuals[row * stride_] -= change));
    }
    largest_ = largest;
  }
}

}  // namespace rpf
