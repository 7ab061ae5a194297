// A loss keeps a few numbers for each row, its *terms*, such as the residual. It scores and fits a
// region from their sums.
#pragma once

#include <limits>
#include <vector>

#include "grow/exact/trials.hpp"

namespace rpf {

// A leaf, or one side of a threshold.
struct Region {
  const double* sums;
  double n_rows;  // a count, with the repeats of the sample
};

// A threshold to be scored.
struct Division {
  Region lower, upper;
  double leaf_value;
  const Order& order;
  const Threshold& threshold;
};

// The score of a threshold that must not win.
inline constexpr double kVoid = std::numeric_limits<double>::infinity();

// Rows that repeat in the bootstrap sample always share their state, so it is kept by row.
class Loss {
 public:
  Loss(const Problem& problem, std::size_t n_terms)
      : problem_(problem),
        n_scores_(problem.n_scores()),
        stride_(n_terms == 1 ? 1 : (n_terms + 3) / 4 * 4),
        terms_(problem.n_rows() * stride_) {}
  virtual ~Loss() = default;

  // One matrix row for each training row. Several terms are padded with zeros to a multiple of 4.
  Matrix<const double> terms() const { return {terms_.data(), problem_.n_rows(), stride_}; }

  // Puts a family's rows into their starting state. `bag` lasts as long as the family.
  virtual void reset(const Bag& bag) = 0;

  // May drop trials that cannot win.
  virtual void screen(Trials&) {}

  // The part of a score that all thresholds of a leaf share.
  virtual double leaf_value(const Region&) { return 0; }

  // Lower is better.
  virtual double score(const Division& division) = 0;

  // Writes a region's step. `searched` has its sums from the search. `by_position` has its rows, or
  // is empty unless `needs_positions`.
  virtual void fit(const Region& searched, Rows by_position, double* step) = 0;

  // The value of the root in a family without a split.
  virtual void fit_root(const Region& all, Rows by_position, double* step) {
    fit(all, by_position, step);
  }

  // Adds a step to the scores of these rows, each of which occurs once.
  virtual void update(Rows rows, const double* step) = 0;

 protected:
  double* terms_of(Row row) { return terms_.data() + row * stride_; }
  std::size_t class_of(Row row) const { return static_cast<std::size_t>(problem_.outcome[row]); }

  const Problem& problem_;
  const std::size_t n_scores_;
  const std::size_t stride_;
  std::vector<double> terms_;
};

// Adds the terms of `rows` to `sums`, one row at a time.
void add_terms(Matrix<const double> terms, Rows rows, double* sums);

}  // namespace rpf
