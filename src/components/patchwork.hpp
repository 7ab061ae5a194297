// Relates many boxes to many rows without comparing each pair.
#pragma once

#include "base/workers.hpp"
#include "components/axes.hpp"
#include "components/grid.hpp"

namespace rpf {

// A grid on all cuts of a tree would be far too large, but the leaves of a family come in an
// order in which neighbours share cuts. So they are taken in patches: as many as fit a grid with
// about as many entries as there are rows. A patch costs one pass over that grid and one over the
// rows. If the predictors have few values, a single patch takes everything.
class Patchwork {
 public:
  Patchwork(const Axes& axes, const PredictorSet& set, Workers& workers);

  // Adds the corners' values to each row's scores, found at `target(row, n_scores)`.
  template <class Target>
  void evaluate(const Corners& corners, Target target) {
    for (std::size_t first = 0; first < corners.size();) {
      first = tabulate(corners, first);
      grid_.look_up(table_.data(), corners.n_scores, ranks_, n_rows_, target);
    }
  }

  // For these boxes of a tree, numbered within it, and each subset of the axes (as a bit mask), the
  // share of the rows' mass that lies inside the box on that subset.
  void weigh(const BoxSums& trees, std::size_t tree, std::span<const std::uint32_t> boxes,
             Matrix<double> shares);

 private:
  // An axis's ranks by cell. An open upper edge gets the last.
  struct Ranking {
    const Cell* rank_from;
    Cell n_cells;

    Cell operator()(Cell cell) const { return rank_from[std::min(cell, n_cells)]; }
  };

  std::size_t lay_out(auto order, std::size_t first, std::size_t last, auto edges_of);
  std::size_t tabulate(const Corners& corners, std::size_t first);

  const std::size_t n_rows_;
  const std::span<const Fixed> masses_;
  Workers& workers_;
  std::array<Ranking, kMaxPurifiedOrder> rankings_{};
  std::vector<const Cell*> ranks_;
  std::vector<Cell> ends_;
  std::vector<std::vector<Cell>> cuts_;           // the patch's, as ranks
  std::vector<std::vector<Cell>> seen_;           // room for them in the order in which they come
  std::vector<std::vector<std::uint8_t>> known_;  // by rank: needs no further cut
  Grid grid_;
  std::vector<Fixed> table_;
};

}  // namespace rpf
