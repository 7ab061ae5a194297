#include "grow/fast/problem.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

namespace rpf::fast {

Problem::Problem(Cells cells, Observations observations, Settings settings)
    : observations(observations), settings(std::move(settings)), ranks_(cells.flat().size()) {
  std::vector<std::vector<Rank>> rank_of_cell(cells.rows);
  for (int k = 0; std::cmp_less(k, cells.rows); ++k) {
    const auto& firsts = first_cells_.emplace_back(first_cells_of(cells.row(k), k));
    if (std::cmp_greater(firsts.size(), kTop)) throw std::invalid_argument("too many cuts");
    auto& table = rank_of_cell[k];
    table.resize(std::ranges::max(cells.row(k)) + 1);
    for (const Cell first : std::span(firsts).subspan(1)) table[first] = 1;
    std::partial_sum(table.begin(), table.end(), table.begin());
  }
  constexpr std::size_t kRowsAtOnce = 1 << 14;
  for (std::size_t first = 0; first < cells.cols; first += kRowsAtOnce) {
    for (std::size_t k = 0; k < cells.rows; ++k) {
      for (std::size_t row = first; row < std::min(first + kRowsAtOnce, cells.cols); ++row) {
        ranks_[row * cells.rows + k] = rank_of_cell[k][cells[k][row]];
      }
    }
  }
}

// Too many cells are joined into runs of about equally many rows. A heavy tie and the missing
// values stay alone, and allowed cuts stay cuts.
std::vector<Cell> Problem::first_cells_of(std::span<const Cell> cells, int k) const {
  const Cell n_cells = std::ranges::max(cells) + 1;
  std::vector<Cell> firsts;
  if (n_cells <= kTop) {
    firsts.resize(n_cells);
    std::iota(firsts.begin(), firsts.end(), 0);
    return firsts;
  }
  std::vector<Row> counts(n_cells);
  for (const Cell cell : cells) ++counts[cell];
  std::vector<bool> is_kept(n_cells);
  is_kept[0] = is_kept[1] = true;
  for (const auto& [set, limits] : settings.allowed_cuts) {
    if (!limits.contains(k)) continue;
    for (const Cell cut : limits.at(k)) is_kept[cut] = true;
  }
  const std::size_t enough = cells.size() / 15'000 + 1;
  std::size_t in_run = 0;
  for (Cell cell = 0; cell < n_cells; in_run += counts[cell++]) {
    if (!is_kept[cell] && in_run < enough && counts[cell] < enough) continue;
    firsts.push_back(cell);
    in_run = 0;
  }
  return firsts;
}

Rank Problem::rank_of(int k, Cell cell) const {
  const auto& firsts = first_cells_[k];
  return static_cast<Rank>(std::ranges::upper_bound(firsts, cell) - firsts.begin() - 1);
}

}  // namespace rpf::fast
