// How much the scores of some rows vary.
#pragma once

#include <functional>

#include "base/buffer.hpp"
#include "components/classes.hpp"

namespace rpf {

// Adding by halves keeps the error near that of a single addition.
template <class Term>
double sum_by_halves(std::size_t first, std::size_t last, const Term& term) {
  if (last - first > 64) {
    const std::size_t middle = first + (last - first) / 2;
    return sum_by_halves(first, middle, term) + sum_by_halves(middle, last, term);
  }
  double even = 0, odd = 0;
  for (; first + 1 < last; first += 2) {
    even += term(first);
    odd += term(first + 1);
  }
  return even + odd + (first < last ? term(first) : 0);
}

// The variance over the rows, summed over the columns that `report` makes with `n_classes`.
// Without `weights`, all rows weigh the same.
inline double variance(Matrix<const double> scores, std::size_t n_classes,
                       std::span<const double> weights) {
  const std::size_t n_rows = scores.rows, n_columns = std::max(scores.cols, n_classes);
  const Buffer<double> columns(n_columns * n_rows);
  report(scores, n_classes, std::identity{}, columns.data());
  const double mass = sum_by_halves(0, weights.size(), [=](std::size_t i) { return weights[i]; });
  const auto mean_of = [=](const auto& term) {
    if (weights.empty()) return sum_by_halves(0, n_rows, term) / static_cast<double>(n_rows);
    return sum_by_halves(0, n_rows, [&](std::size_t i) { return weights[i] * term(i); }) / mass;
  };
  double total = 0;
  for (std::size_t c = 0; c < n_columns; ++c) {
    const double* const column = columns.data() + c * n_rows;
    const double mean = mean_of([=](std::size_t i) { return column[i]; });
    total += mean_of([=](std::size_t i) { return (column[i] - mean) * (column[i] - mean); });
  }
  return total;
}

}  // namespace rpf
