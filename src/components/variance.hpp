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
inline double variance(Matrix<const double> scores, std::size_t n_classes) {
  const std::size_t n_rows = scores.rows, n_columns = std::max(scores.cols, n_classes);
  const Buffer<double> columns(n_columns * n_rows);
  report(scores, n_classes, std::identity{}, columns.data());
  const auto mean_of = [=](const auto& term) {
    return sum_by_halves(0, n_rows, term) / static_cast<double>(n_rows);
  };
  double total = 0;
  for (std::size_t c = 0; c < n_columns; ++c) {
    const double* const own = columns.data() + c * n_rows;
    const double mean = mean_of([=](std::size_t i) { return own[i]; });
    total += mean_of([=](std::size_t i) { return (own[i] - mean) * (own[i] - mean); });
  }
  return total;
}

}  // namespace rpf
