#include "grow/exact/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace rpf {

Problem::Problem(Cells cells, std::vector<bool> has_missing, std::span<const double> outcome,
                 std::size_t n_classes, Settings settings)
    : cells(cells),
      has_missing(std::move(has_missing)),
      outcome(outcome),
      n_classes(n_classes),
      settings(std::move(settings)) {
  for (int k = 0; std::cmp_less(k, n_predictors()); ++k) {
    n_keys_.push_back(std::ranges::max(cells.row(k)) + 1);
    if (this->settings.split_structure == SplitStructure::kLeafBinned) bin(k);
  }
}

std::size_t Problem::n_scores() const {
  if (n_classes <= 2) return 1;
  return settings.loss == LossKind::kLogit ? n_classes - 1 : n_classes;
}

// Bins hold equal numbers of distinct values. Missing values get a bin of their own.
void Problem::bin(int k) {
  const int n_bins = std::clamp(static_cast<int>(std::sqrt(static_cast<double>(n_rows()))), 2, 64);
  const Cell lowest = has_missing[k] ? 1 : 0;
  const Cell steps = n_keys_[k] - 1 - lowest;
  auto& cuts = boundaries_.emplace_back();
  if (has_missing[k] && steps >= 0) cuts.push_back(lowest);
  for (int j = 1; j < n_bins && steps > 0; ++j) {
    cuts.push_back(lowest + static_cast<Cell>(std::ceil(static_cast<double>(j) / n_bins * steps)));
  }
  std::vector<Cell> bin_of_cell(n_keys_[k]);
  for (const Cell cut : cuts) ++bin_of_cell[cut];
  std::partial_sum(bin_of_cell.begin(), bin_of_cell.end(), bin_of_cell.begin());
  std::ranges::transform(cells.row(k), bins_.emplace_back(n_rows()).begin(),
                         [&](Cell cell) { return bin_of_cell[cell]; });
  n_keys_[k] = static_cast<Cell>(cuts.size()) + 1;
}

void Problem::take_rows(const Problem& source, std::span<const Row> rows) {
  const auto take = [=](const auto* from, auto* to) {
    for (const Row row : rows) *to++ = from[row];
  };
  taken_cells_.resize(n_predictors() * n_rows());
  taken_outcome_.resize(n_rows());
  cells.data = taken_cells_.data();
  outcome = taken_outcome_;
  take(source.outcome.data(), taken_outcome_.data());
  for (std::size_t k = 0; k < n_predictors(); ++k) {
    take(source.cells[k], &taken_cells_[k * n_rows()]);
    if (!bins_.empty()) take(source.bins_[k].data(), bins_[k].data());
  }
}

PredictorSet Problem::splittable(const PredictorSet& set) const {
  if (set.size() >= settings.max_interaction) return set;
  std::vector<bool> allowed(n_predictors(), settings.interaction_constraints.empty());
  for (const PredictorSet& constraint : settings.interaction_constraints) {
    if (!std::ranges::includes(constraint, set)) continue;
    for (const int k : constraint) allowed[k] = true;
  }
  PredictorSet result;
  for (int k = 0; std::cmp_less(k, allowed.size()); ++k) {
    if (allowed[k]) result.push_back(k);
  }
  return result;
}

}  // namespace rpf
