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

  // For each box of a tree and each subset of the axes (as a bit mask), the share of the rows' mass
  // that lies inside the box on that subset.
  void weigh(const BoxSums& trees, std::size_t first, std::size_t last, double* shares);

 private:
  Cell rank(std::size_t axis, Cell cell) const {
    const std::vector<Cell>& rank_from = axes_[axis]->rank_from;
    return rank_from[std::min<std::size_t>(cell, rank_from.size() - 1)];
  }
  bool admit(const Cell* lower, const Cell* upper, std::size_t room);
  void begin_patch();
  void end_patch();
  std::size_t tabulate(const Corners& corners, std::size_t first);

  const std::size_t n_rows_;
  const std::span<const Fixed> masses_;
  Workers& workers_;
  std::vector<const Axis*> axes_;
  std::vector<const Cell*> ranks_;
  std::vector<Cell> ends_;
  std::vector<std::vector<Cell>> cuts_;           // the patch's, as ranks
  std::vector<std::vector<std::uint8_t>> known_;  // by rank: needs no further cut
  std::vector<std::size_t> n_admitted_;           // of `cuts_`
  Grid grid_;
  std::vector<Fixed> table_;
};

}  // namespace rpf
