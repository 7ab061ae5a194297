// The index types and the array view that the whole core shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace rpf {

// A value's cell is the number of its predictor's cuts at or below it. A cut is named by the
// first cell above it.
using Cell = std::int32_t;
using Row = std::uint32_t;

// The upper edge of a box that is open above. Cell 0 is the open lower edge.
inline constexpr Cell kOpen = std::numeric_limits<Cell>::max();

// A row-major view of memory that belongs to someone else.
template <class T>
struct Matrix {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;

  T* operator[](std::size_t row) const { return data + row * cols; }
  std::span<T> row(std::size_t index) const { return {(*this)[index], cols}; }
  std::span<T> flat() const { return {data, rows * cols}; }
};

// The cells of some rows of data: one matrix row a predictor.
using Cells = Matrix<const Cell>;

}  // namespace rpf
