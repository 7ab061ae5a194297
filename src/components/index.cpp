#include "components/index.hpp"

#include <numeric>

#include "components/patchwork.hpp"
#include "components/sweep.hpp"
#include "components/table.hpp"

namespace rpf {
namespace {

using Cuts = std::vector<std::vector<Cell>>;

// Three or more predictors with many cuts each.
class Patches : public Index {
 public:
  Patches(Corners corners, const PredictorSet& set) : corners_(std::move(corners)), set_(set) {
    corners_.shrink_to_fit();
  }

  void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const override {
    Patchwork(rows, set_, workers).evaluate(corners_, RowScores{scores});
  }

 private:
  Corners corners_;
  const PredictorSet set_;
};

// Every box against every row, for high orders.
class Scan : public Index {
 public:
  Scan(const BoxSums& sums, std::size_t sum, const Scale& scale)
      : sums_(sums), sum_(sum), scale_(scale), set_(sums.set(sum)) {}

  void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const override {
    const std::size_t n_rows = rows.n_rows(), n_scores = sums_.weights.cols;
    std::vector<Cell> inside(n_rows);
    for (std::size_t box = sums_.first(sum_); box < sums_.last(sum_); ++box) {
      if (box % 64 == 0) workers.check();
      vectorised([&, flags = inside.data()] {
        std::fill_n(flags, n_rows, -1);
        for (std::size_t a = 0; a < set_.size(); ++a) {
          const Cell* const cells = rows.cells[set_[a]];
          const Cell lower = sums_.lower[box][a], upper = sums_.upper_edge(box, a);
          if (lower == 0 && upper == kOpen) continue;
          for (std::size_t row = 0; row < n_rows; ++row) {
            flags[row] &= -Cell{(cells[row] >= lower) & (cells[row] < upper)};
          }
        }
        for (std::size_t v = 0; v < n_scores; ++v) {
          const Fixed weight = scale_.fixed(sums_.weights[box][v]);
          for (std::size_t row = 0; row < n_rows; ++row) {
            scores[row * n_scores + v] += weight & static_cast<Fixed>(flags[row]);
          }
        }
      });
    }
  }

 private:
  const BoxSums sums_;
  const std::size_t sum_;
  const Scale scale_;
  const PredictorSet set_;
};

Cuts cuts_of(const Corners& corners, std::span<const Cell> ends) {
  Cuts cuts(corners.order, {0});
  for (std::size_t a = 0; a < corners.order; ++a) {
    std::vector<std::uint8_t> used(ends[a]);
    for (std::size_t i = 0; i < corners.size(); ++i) used[corners.cells(i)[a]] = 1;
    for (Cell cell = 1; cell < ends[a]; ++cell) {
      if (used[cell]) cuts[a].push_back(cell);
    }
  }
  return cuts;
}

}  // namespace

std::unique_ptr<Index> make_index(Corners corners, const PredictorSet& set,
                                  std::span<const Cell> n_cells) {
  std::vector<Cell> ends;
  for (const int k : set) ends.push_back(n_cells[k]);
  const Cuts cuts = cuts_of(corners, ends);
  double n_entries = 1;
  for (const auto& axis_cuts : cuts) n_entries *= static_cast<double>(axis_cuts.size());
  // A table may take a few times the memory of its corners.
  const double room = 4 * static_cast<double>(corners.size()) + 4096;
  const bool fits = n_entries + std::accumulate(ends.begin(), ends.end(), 0.0) / 8 <= room;
  if (set.size() <= 1 || (fits && set.size() <= kMaxGridOrder)) {
    return std::make_unique<Table>(corners, set, cuts, ends);
  }
  if (Sweep::suits(cuts)) return std::make_unique<Sweep>(corners, set, cuts, ends);
  return std::make_unique<Patches>(std::move(corners), set);
}

std::unique_ptr<Index> make_index(const BoxSums& sums, std::size_t sum, const Scale& scale,
                                  std::span<const Cell> n_cells) {
  const PredictorSet set = sums.set(sum);
  if (set.size() > kMaxGridOrder) return std::make_unique<Scan>(sums, sum, scale);
  return make_index(Corners(sums, sum, scale), set, n_cells);
}

}  // namespace rpf
