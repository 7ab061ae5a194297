#include "bindings/arrays.hpp"

#include <cmath>
#include <utility>

#include "base/simd.hpp"

namespace rpf::bindings {

Cells checked_cells(const Array<Cell>& array, std::span<const Cell> n_cells) {
  const Cells cells = matrix_of(array);
  require(cells.rows == n_cells.size(), "the rows have another number of predictors");
  require(cells.cols < kOpen, "there are too many rows");
  for (std::size_t k = 0; k < cells.rows; ++k) {
    // Without its sign, a negative cell is too large as well.
    const std::uint32_t highest = vectorised([column = cells.row(k)] {
      std::uint32_t most = 0;
      for (const Cell cell : column) most = std::max(most, static_cast<std::uint32_t>(cell));
      return most;
    });
    require(std::cmp_less(highest, n_cells[k]), "a value lies outside the cells of its predictor");
  }
  return cells;
}

void check_set(const PredictorSet& set, std::size_t n_predictors) {
  int previous = -1;
  for (const int k : set) {
    require(k > previous && std::cmp_less(k, n_predictors), "a set of predictors is invalid");
    previous = k;
  }
}

void check_offsets(std::span<const std::int64_t> offsets, std::size_t n_parts, std::size_t total) {
  require(offsets.size() == n_parts + 1 && offsets.front() == 0 &&
              std::cmp_equal(offsets.back(), total) && std::ranges::is_sorted(offsets),
          "the offsets do not fit their arrays");
}

void check_finite(std::span<const double> values) {
  // The margin keeps every sum of these values finite too.
  require(std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e200; }),
          "a weight is not a number of usable size");
}

HeldBoxSums::HeldBoxSums(const py::object& sums, Array<Cell> n_cells_array)
    : n_cells_(std::move(n_cells_array)),
      lower_(sums.attr("lower").cast<Array<Cell>>()),
      upper_(sums.attr("upper").cast<std::optional<Array<Cell>>>()),
      sets_(sums.attr("sets").cast<Array<std::int32_t>>()),
      offsets_(sums.attr("offsets").cast<Array<std::int64_t>>()),
      weights_(sums.attr("weights").cast<Array<double>>()) {
  n_cells = vector_of(n_cells_);
  require(std::ranges::all_of(n_cells, [](Cell n) { return n > 0 && n < kOpen; }),
          "a predictor has no cells");
  view = {matrix_of(sets_), vector_of(offsets_), matrix_of(lower_), {}, matrix_of(weights_)};
  view.upper = matrix_of(upper_, view.lower.rows, view.lower.cols);
  require(view.lower.cols == view.sets.cols && view.lower.rows == view.weights.rows &&
              view.weights.cols > 0,
          "the arrays of the boxes do not fit each other");
  check_offsets(view.offsets, view.size(), view.lower.rows);
  check_finite(view.weights.flat());
  for (std::size_t sum = 0; sum < view.size(); ++sum) {
    const PredictorSet set = view.set(sum);
    check_set(set, n_cells.size());
    bool invalid = false;
    for (std::size_t box = view.first(sum); box < view.last(sum); ++box) {
      for (std::size_t a = 0; a < set.size(); ++a) {
        const Cell lower = view.lower[box][a], upper = view.upper_edge(box, a);
        const Cell end = n_cells[set[a]];
        invalid |=
            (lower < 0) | (lower >= end) | (upper <= lower) | ((upper >= end) & (upper != kOpen));
      }
    }
    require(!invalid, "a box lies outside the cells of its predictors");
  }
}

py::tuple arrays_from(OwnedBoxSums&& sums, bool with_upper) {
  const std::size_t n_sums = sums.offsets.size() - 1;
  const auto n_boxes = static_cast<std::size_t>(sums.offsets.back());
  py::object upper = py::none();
  if (with_upper) upper = array_from(std::move(sums.upper), {n_boxes, sums.width});
  return py::make_tuple(array_from(std::move(sums.sets), {n_sums, sums.width}),
                        array_from(std::move(sums.offsets), {n_sums + 1}),
                        array_from(std::move(sums.lower), {n_boxes, sums.width}), upper,
                        array_from(std::move(sums.weights), {n_boxes, sums.n_scores}));
}

}  // namespace rpf::bindings
