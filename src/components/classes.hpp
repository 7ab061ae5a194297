// The scores that users see: with log-odds of over two classes, one for each, with a mean of 0.
#pragma once

#include <algorithm>

#include "base/types.hpp"

namespace rpf {

// Turns rows x scores into columns x rows. With `n_classes` there are that many columns: classes
// without a score come first and count as 0, and each row is centred.
template <class T, class Real>
void report(Matrix<const T> scores, std::size_t n_classes, Real real, double* columns) {
  const std::size_t n_rows = scores.rows, n_zeros = n_classes ? n_classes - scores.cols : 0;
  constexpr std::size_t kBlock = 512;
  for (std::size_t first = 0; first < n_rows; first += kBlock) {
    const std::size_t n = std::min(kBlock, n_rows - first);
    const auto column = [&](std::size_t c) { return columns + c * n_rows + first; };
    for (std::size_t v = 0; v < scores.cols; ++v) {
      double* const target = column(n_zeros + v);
      for (std::size_t i = 0; i < n; ++i) target[i] = real(scores[first + i][v]);
    }
    if (n_classes == 0) continue;
    double means[kBlock] = {};
    for (std::size_t c = n_zeros; c < n_classes; ++c) {
      for (std::size_t i = 0; i < n; ++i) means[i] += column(c)[i];
    }
    for (std::size_t i = 0; i < n; ++i) means[i] /= static_cast<double>(n_classes);
    for (std::size_t c = 0; c < n_classes; ++c) {
      double* const target = column(c);
      for (std::size_t i = 0; i < n; ++i) {
        target[i] = c < n_zeros ? -means[i] : target[i] - means[i];
      }
    }
  }
}

}  // namespace rpf
