// Small positive definite systems, solved in R's order of operations.
#pragma once

#include <cmath>
#include <cstddef>

namespace rpf {

// A lower triangle is stored row by row.
constexpr std::size_t triangle(std::size_t row, std::size_t col = 0) {
  return row * (row + 1) / 2 + col;
}

// Overwrites `matrix` with its factor L and `vector` with z, where L z = vector. Returns z.z, or
// NaN if the matrix is not positive definite.
inline double factor_and_reduce(std::size_t size, double* matrix, double* vector) {
  double squares = 0;
  for (std::size_t v = 0; v < size; ++v) {
    double* const row = matrix + triangle(v);
    for (std::size_t t = 0; t <= v; ++t) {
      const double* const other = matrix + triangle(t);
      double entry = row[t];
      for (std::size_t k = 0; k < t; ++k) entry -= row[k] * other[k];
      if (t == v && !(entry > 0)) return std::nan("");
      row[t] = t == v ? std::sqrt(entry) : entry / other[t];
    }
    double entry = vector[v];
    for (std::size_t k = 0; k < v; ++k) entry -= row[k] * vector[k];
    vector[v] = entry / row[v];
    squares += vector[v] * vector[v];
  }
  return squares;
}

// Overwrites z with c, where L' c = z.
inline void substitute_back(std::size_t size, const double* factor, double* vector) {
  for (std::size_t v = size; v-- > 0;) {
    for (std::size_t k = v + 1; k < size; ++k) vector[v] -= factor[triangle(k, v)] * vector[k];
    vector[v] /= factor[triangle(v, v)];
  }
}

}  // namespace rpf
