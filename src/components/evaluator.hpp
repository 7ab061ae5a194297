// Evaluates box sums at rows of data, one by one or added up.
#pragma once

#include "components/index.hpp"

namespace rpf {

// Builds the index of a sum when it is first needed. Safe from several threads.
class Evaluator {
 public:
  // The arrays must outlive the evaluator.
  Evaluator(BoxSums sums, std::span<const Cell> n_cells);

  std::size_t size() const { return sums_.size(); }
  std::size_t n_scores() const { return sums_.weights.cols; }

  // Into `values`: which x columns x rows, as `report` makes them with `n_classes`.
  void each(Cells cells, std::span<const std::int32_t> which, std::size_t n_classes, double* values,
            Workers& workers) const;

  // Into `values`: rows x scores. If `unknown` (predictors x rows) has data, a sum counts as 0
  // for the rows that are marked on one of its predictors.
  void total(Cells cells, std::span<const std::int32_t> which, Matrix<const bool> unknown,
             double* values, Workers& workers) const;

 private:
  const Index& index(std::size_t sum) const;
  std::vector<std::span<const std::int32_t>> batches(std::span<const std::int32_t> which) const;

  const BoxSums sums_;
  const std::span<const Cell> n_cells_;
  Scale scale_;
  OnDemand<std::unique_ptr<Index>> indices_;
};

}  // namespace rpf
