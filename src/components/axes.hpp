// Some rows of data as each predictor sees them: ranked, sorted and weighed.
#pragma once

#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "components/corners.hpp"

namespace rpf {

struct Axis {
  Cell n_ranks = 0;             // the cells that hold rows
  std::vector<Cell> ranks;      // by row
  std::vector<Cell> rank_from;  // by cell: the lowest rank at or above it, else `n_ranks`
};

// Items that are made on first use, from any thread.
template <class Item>
class OnDemand {
 public:
  explicit OnDemand(std::size_t size) : items_(size), made_(size) {}

  template <class Make>
  const Item& get(std::size_t index, const Make& make) const {
    std::call_once(made_[index], [&] { items_[index] = make(); });
    return items_[index];
  }

 private:
  mutable std::vector<Item> items_;
  mutable std::vector<std::once_flag> made_;
};

// The tables by cell have one further entry.
class Axes {
 public:
  // By predictor and cell, whether anything is cut there. If these are given, the cells between two
  // cuts share a rank, and the tables by rank stay small however many rows there are.
  using Used = std::vector<std::vector<std::uint8_t>>;

  // Without `masses`, each row has a mass of 1.
  Axes(Cells cells, std::span<const Cell> n_cells, std::span<const Fixed> masses = {},
       Used used = {})
      : cells(cells), n_cells(n_cells), masses(masses), used_(std::move(used)) {}

  const Cells cells;
  const std::span<const Cell> n_cells;
  const std::span<const Fixed> masses;

  std::size_t n_rows() const { return cells.cols; }

  const Axis& operator[](int k) const {
    return axes_.get(k, [&] {
      Axis axis{0, std::vector<Cell>(n_rows()), std::vector<Cell>(n_cells[k] + 1)};
      for (const Cell cell : cells.row(k)) axis.rank_from[cell] = 1;
      for (Cell cell = 0, has_rows = 0; cell <= n_cells[k]; ++cell) {
        if (used_.empty() || cell == n_cells[k] || used_[k][cell]) {
          axis.n_ranks += std::exchange(has_rows, 0);
        }
        has_rows |= std::exchange(axis.rank_from[cell], axis.n_ranks);
      }
      for (Row row = 0; row < n_rows(); ++row) axis.ranks[row] = axis.rank_from[cells[k][row]];
      return axis;
    });
  }

  std::span<const Row> sorted(int k) const {
    return sorted_.get(k, [&] {
      std::vector<Row> next(n_cells[k]), rows(n_rows());
      for (const Cell cell : cells.row(k)) ++next[cell];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), Row{0});
      for (Row row = 0; row < n_rows(); ++row) rows[next[cells[k][row]]++] = row;
      return rows;
    });
  }

  // By cell.
  std::span<const Fixed> mass_below(int k) const {
    return mass_below_.get(k, [&] {
      std::vector<Fixed> below(n_cells[k] + 1);
      for (Row row = 0; row < n_rows(); ++row) {
        below[cells[k][row] + 1] += masses.empty() ? 1 : masses[row];
      }
      std::partial_sum(below.begin(), below.end(), below.begin());
      return below;
    });
  }

 private:
  const Used used_;
  OnDemand<Axis> axes_{cells.rows};
  OnDemand<std::vector<Row>> sorted_{cells.rows};
  OnDemand<std::vector<Fixed>> mass_below_{cells.rows};
};

}  // namespace rpf
