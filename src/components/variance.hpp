// How much the scores of some rows vary.
#pragma once

#include <vector>

#include "base/types.hpp"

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

// The variance over the rows, summed over the columns. With `n_classes`, each row is first filled
// up with zeros to that many columns, and centred.
inline double variance(Matrix<const double> scores, std::size_t n_classes) {
  const auto n_rows = static_cast<double>(scores.rows);
  std::vector<double> means(scores.cols);
  for (std::size_t v = 0; v < scores.cols; ++v) {
    means[v] = sum_by_halves(0, scores.rows, [&](std::size_t i) { return scores[i][v]; }) / n_rows;
  }
  const double per_class = n_classes ? 1 / static_cast<double>(n_classes) : 0;
  const double n_zeros = n_classes ? static_cast<double>(n_classes - scores.cols) : 0;
  const auto squares = [&](std::size_t i) {
    double centre = 0;
    for (std::size_t v = 0; n_classes && v < scores.cols; ++v) centre += scores[i][v] - means[v];
    centre *= per_class;
    double sum = n_zeros * centre * centre;
    for (std::size_t v = 0; v < scores.cols; ++v) {
      const double deviation = scores[i][v] - means[v] - centre;
      sum += deviation * deviation;
    }
    return sum;
  };
  return sum_by_halves(0, scores.rows, squares) / n_rows;
}

}  // namespace rpf
