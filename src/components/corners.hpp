// Box sums in the form that is computed with: corners with fixed-point weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/box_sums.hpp"
#include "base/simd.hpp"

namespace rpf {

// Purifying a leaf takes 4^order steps.
inline constexpr std::size_t kMaxPurifiedOrder = 12;

// Loops over the axes are unrolled for the usual orders.
template <class Loop>
auto with_order(std::size_t order, const Loop& loop) {
  return with_constant<3>(order, loop);
}

// Integer sums are exact in any order. So neither the method of evaluation, nor the other rows of
// a batch, nor the threads change a bit. Partial sums may wrap around.
using Fixed = std::uint64_t;

class Scale {
 public:
  // For results of at most `bound` in magnitude, which it resolves to 62 bits.
  explicit Scale(double bound = 1) {
    unit_ = std::ldexp(1, std::ilogb(std::max(bound, 0x1p-900)) - 61);
    per_unit_ = 1 / unit_;
  }

  Fixed fixed(double value) const {
    return static_cast<Fixed>(static_cast<std::int64_t>(value * per_unit_));
  }
  double real(Fixed value) const {
    return static_cast<double>(static_cast<std::int64_t>(value)) * unit_;
  }

 private:
  double unit_, per_unit_;
};

// The sum of the magnitudes of one box sum's weights, which no value of it exceeds.
double total_weight(const BoxSums& sums, std::size_t sum);

// A function of `order` predictors: each corner adds its weights wherever all cells are at or
// above its own.
class Corners {
 public:
  static constexpr std::size_t kMostAxes = 31;

  Corners(std::size_t order, std::size_t n_scores) : order(order), n_scores(n_scores) {}

  // One of `sums`, whose order is at most `kMostAxes`.
  Corners(const BoxSums& sums, std::size_t sum, const Scale& scale);

  const std::size_t order, n_scores;

  std::size_t size() const { return size_; }
  const Cell* cells(std::size_t corner) const { return cells_.data() + corner * order; }
  const Fixed* weights(std::size_t corner) const { return weights_.data() + corner * n_scores; }
  Cell* cells(std::size_t corner) { return cells_.data() + corner * order; }
  Fixed* weights(std::size_t corner) { return weights_.data() + corner * n_scores; }

  // Calls `loop` with the order and the number of scores, as constants if they are the usual ones.
  void with_shape(const auto& loop) const {
    if (n_scores > 1) return loop(order, n_scores);
    with_order(order, [&](auto n_axes) { loop(n_axes, std::integral_constant<std::size_t, 1>()); });
  }

  // Corners beyond the former size have no defined content.
  void resize(std::size_t size) {
    size_ = size;
    if (size * n_scores <= weights_.size()) return;
    cells_.resize((size + size / 2) * order);
    weights_.resize((size + size / 2) * n_scores);
  }

  void shrink_to_fit() {
    cells_ = std::vector(cells(0), cells(size_));
    weights_ = std::vector(weights(0), weights(size_));
  }

  // Appends a copy of a corner of `source`, which may be this object, and returns its number.
  std::size_t copy(const Corners& source, std::size_t corner) {
    resize(size_ + 1);
    for (std::size_t a = 0; a < order; ++a) cells(size_ - 1)[a] = source.cells(corner)[a];
    for (std::size_t v = 0; v < n_scores; ++v) weights(size_ - 1)[v] = source.weights(corner)[v];
    return size_ - 1;
  }

  // Adds, for each subset of the axes (as a bit mask), `factors[subset] * value` times the box's
  // indicator on that subset. Overwrites `factors`.
  void add_projections(const Cell* lower, const Cell* upper, double* factors, const double* value,
                       const Scale& scale);

  // Joins equal corners among those from `first` on, and drops those without weight. The others
  // keep their sequence, in which neighbours tend to share cuts.
  void merge(std::size_t first = 0);

 private:
  // Sets of axes, as bit masks. A box's corners are at 0 outside the `subset`. Within it they are
  // at the lower edge unless that is open, or at the upper if that is closed.
  struct Edges {
    unsigned subset, open_below, closed_above;
  };

  // Writes a box's corners from `corner` on, and returns their end. It needs room for one more.
  std::size_t write_box(auto n_axes, auto width, std::size_t corner, const Cell* lower,
                        const Cell* upper, Edges edges, double factor, const double* value,
                        Scale scale);

  std::size_t size_ = 0;
  std::vector<Cell> cells_;
  std::vector<Fixed> weights_;
};

// Corners on their way out of the core.
struct ScaledCorners {
  PredictorSet set;
  Corners corners;
  Scale scale;
  double factor = 1;
};

OwnedBoxSums exported(std::vector<std::optional<ScaledCorners>> parts, std::size_t n_scores);

}  // namespace rpf
