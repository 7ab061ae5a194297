// Some rows of data, ranked and sorted along each predictor.
#pragma once

#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "base/types.hpp"

namespace rpf {

struct Axis {
  Cell n_ranks = 0;                  // the cells that hold rows
  std::vector<Cell> ranks;           // by row
  std::vector<Cell> rank_from;       // by cell: the lowest rank at or above it, else `n_ranks`
  std::vector<std::uint32_t> below;  // by cell: the number of rows below it
  std::vector<Row> sorted;
};

// Builds each axis on first use, from any thread. The tables by cell have one further entry.
class Axes {
 public:
  // By predictor and cell, whether anything is cut there. If these are given, the cells between two
  // cuts share a rank, and the tables by rank stay small however many rows there are.
  using Used = std::vector<std::vector<std::uint8_t>>;

  Axes(Cells cells, std::span<const Cell> n_cells, Used used = {})
      : cells(cells),
        n_cells(n_cells),
        used_(std::move(used)),
        axes_(cells.rows),
        built_(cells.rows) {}

  const Cells cells;
  const std::span<const Cell> n_cells;

  std::size_t n_rows() const { return cells.cols; }

  const Axis& operator[](int k) const {
    std::call_once(built_[k], [&] { build(k, axes_[k]); });
    return axes_[k];
  }

 private:
  void build(int k, Axis& axis) const {
    std::vector<std::uint32_t> next(n_cells[k] + 1);
    for (const Cell cell : cells.row(k)) ++next[cell];
    axis.rank_from.resize(next.size());
    for (Cell cell = 0, has_rows = 0; cell <= n_cells[k]; ++cell) {
      if (used_.empty() || cell == n_cells[k] || used_[k][cell]) {
        axis.n_ranks += std::exchange(has_rows, 0);
      }
      axis.rank_from[cell] = axis.n_ranks;
      has_rows |= next[cell] > 0;
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0u);
    axis.below = next;
    axis.ranks.resize(n_rows());
    axis.sorted.resize(n_rows());
    for (Row row = 0; row < n_rows(); ++row) {
      axis.ranks[row] = axis.rank_from[cells[k][row]];
      axis.sorted[next[cells[k][row]]++] = row;
    }
  }

  const Used used_;
  mutable std::vector<Axis> axes_;
  mutable std::vector<std::once_flag> built_;
};

}  // namespace rpf
