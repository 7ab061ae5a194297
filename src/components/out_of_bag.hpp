// Turns sums over the even and the odd families that left each row out into a mean and a gap.
#pragma once

#include "base/types.hpp"

namespace rpf {

struct OutOfBag {
  Matrix<const std::uint8_t> in_bag;  // families x rows
  std::span<const Row> rows;          // those that some family left out
  Matrix<const double> factors;       // for each of them: of the total, the even and the odd sum

  // `halves` is 2 x all rows x scores, and `result` 2 x `rows` x scores.
  void mean_and_gap(const double* halves, std::size_t n_scores, double* result) const {
    double *mean = result, *gap = result + rows.size() * n_scores;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double *even = halves + rows[i] * n_scores, *odd = even + in_bag.cols * n_scores;
      const double of_total = factors[i][0], of_even = factors[i][1], of_odd = factors[i][2];
      for (std::size_t v = 0; v < n_scores; ++v) {
        *mean++ = (even[v] + odd[v]) * of_total;
        *gap++ = even[v] * of_even - odd[v] * of_odd;
      }
    }
  }
};

}  // namespace rpf
