// The two sides of a threshold: their sizes, their cut, and their rows in the order that a sum
// needs.
#pragma once

#include <utility>
#include <vector>

#include "grow/exact/trials.hpp"

namespace rpf {

class Sides {
 public:
  Sides(const Problem& problem, const Leaves& leaves)
      : problem_(problem),
        leaves_(leaves),
        partition_(problem.n_rows()),
        rows_(problem.n_rows() + 4) {}

  // The number of rows below the threshold.
  std::uint32_t below(const Order& order, const Threshold& threshold) const {
    return order.below(threshold.value, leaves_.bag().counts.data());
  }

  // The lowest cell of the upper side.
  Cell cut(const Order& order, const Threshold& threshold) const {
    if (threshold.cut != Threshold::kAtNextRow) return threshold.cut;
    const Row next = order.rows[order.listed(threshold.value, below(order, threshold))];
    return problem_.cells[order.predictor][next];
  }

  // The rows below and from the threshold, each by position. They last until the next call.
  std::pair<Rows, Rows> by_position(const Order& order, const Threshold& threshold) {
    const Cell* const cells = problem_.cells[order.predictor];
    const std::size_t n_lower =
        partition_(leaves_[order.slot].by_position, rows_.data(),
                   [=, at = cut(order, threshold)](Row row) { return cells[row] >= at; });
    const Rows rows{rows_.data(), order.size};
    return {rows.first(n_lower), rows.subspan(n_lower)};
  }

  // An order's rows with their repeats. They last until the next call.
  const Row* sorted(const Order& order) {
    if (!order.once) return order.rows;
    // Few rows repeat more than four times, so writing that many without a branch is the quickest.
    const std::uint8_t* const counts = leaves_.bag().counts.data();
    Row* target = rows_.data();
    for (const Row row : Rows(order.rows, order.n_listed)) {
      std::fill_n(target, 4, row);
      if (counts[row] > 4) std::fill_n(target, counts[row], row);
      target += counts[row];
    }
    return rows_.data();
  }

 private:
  const Problem& problem_;
  const Leaves& leaves_;
  Partition partition_;
  std::vector<Row> rows_;
};

}  // namespace rpf
