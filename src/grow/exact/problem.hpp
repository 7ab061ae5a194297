// The data and the settings that all families of a forest are grown from.
#pragma once

#include <utility>
#include <vector>

#include "base/types.hpp"
#include "grow/exact/settings.hpp"

namespace rpf {

class Problem {
 public:
  // `cells` are the ranks of the training values, a missing value lowest. `outcome` holds class
  // numbers if `n_classes` is positive. Both must outlive the problem.
  Problem(Cells cells, std::vector<bool> has_missing, std::span<const double> outcome,
          std::size_t n_classes, Settings settings);

  Cells cells;
  const std::vector<bool> has_missing;
  std::span<const double> outcome;
  const std::size_t n_classes;
  const Settings settings;

  std::size_t n_rows() const { return cells.cols; }
  std::size_t n_predictors() const { return cells.rows; }
  std::size_t n_scores() const;

  // What a leaf's rows are ordered by: their cells, or their bins under `leaf_binned`.
  const Cell* keys(int k) const { return bins_.empty() ? cells[k] : bins_[k].data(); }
  // One more than the largest key.
  Cell n_keys(int k) const { return n_keys_[k]; }

  // Whether `Screen` rules out most trials before any is added up in R's order.
  bool is_screened() const { return settings.loss == LossKind::kL2 && n_scores() == 1; }

  // Whether a leaf's rows along this predictor are listed without the repeats of the bootstrap,
  // which makes them a third fewer. That needs a predictor without ties: a row's repeats are then
  // neighbours in the order, and can be put back where needed.
  bool lists_rows_once(int k) const {
    return is_screened() && bins_.empty() && std::cmp_equal(n_keys_[k], n_rows());
  }

  // The cuts between the bins. With few distinct values some are equal, as in R.
  std::span<const Cell> boundaries(int k) const { return boundaries_[k]; }

  // The predictors on which a leaf of the tree on `set` may be split.
  PredictorSet splittable(const PredictorSet& set) const;

  // Fills this problem, which is a copy of `source`, with all its rows in the order of `rows`.
  void take_rows(const Problem& source, std::span<const Row> rows);

 private:
  void bin(int k);

  std::vector<Cell> taken_cells_;
  std::vector<double> taken_outcome_;
  std::vector<Cell> n_keys_;
  std::vector<std::vector<Cell>> bins_;
  std::vector<std::vector<Cell>> boundaries_;
};

}  // namespace rpf
