#include "grow/fast/problem.hpp"

#include <utility>

namespace rpf::fast {

Problem::Problem(Cells cells, Observations observations, Settings settings)
    : observations(observations), settings(std::move(settings)), ranks_(cells.flat().size()) {
  for (std::size_t k = 0; k < cells.rows; ++k) {
    n_ranks_.push_back(static_cast<Rank>(std::ranges::max(cells.row(k)) + 1));
  }
  // The ranks of so many rows stay in the cache from one predictor to the next.
  constexpr std::size_t kRowsAtOnce = 1 << 10;
  for (std::size_t first = 0; first < cells.cols; first += kRowsAtOnce) {
    for (std::size_t k = 0; k < cells.rows; ++k) {
      for (std::size_t row = first; row < std::min(first + kRowsAtOnce, cells.cols); ++row) {
        ranks_[row * cells.rows + k] = static_cast<Rank>(cells[k][row]);
      }
    }
  }
}

}  // namespace rpf::fast
