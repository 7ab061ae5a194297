// The rows of a trial in the orders that sums need.
#pragma once

#include <utility>
#include <vector>

#include "grow/trials.hpp"

namespace rpf {

class Sides {
 public:
  Sides(const Problem& problem, const Leaves& leaves) : problem_(problem), leaves_(leaves) {}

  // The rows below and from the threshold, each by position. They last until the next call.
  std::pair<Rows, Rows> by_position(const Order& order, const Threshold& threshold) {
    const Cell* const cells = problem_.cells[order.predictor];
    const Cell cut = threshold.cut_in(order, problem_);
    rows_.resize(problem_.n_rows() + 4);
    partition_rows(leaves_[order.slot].by_position, threshold.below(), rows_.data(),
                   [=](Row row) { return cells[row] >= cut; });
    const Rows rows{rows_.data(), order.size};
    return {rows.first(threshold.below()), rows.subspan(threshold.below())};
  }

  // An order's rows with their repeats. They last until the next call.
  const Row* sorted(const Order& order) {
    if (!order.once) return order.rows;
    // Few rows repeat more than four times, so writing that many without a branch is the quickest.
    rows_.resize(problem_.n_rows() + 4);
    for (std::uint32_t i = 0; i < order.n_listed; ++i) {
      std::uint32_t place = order.starts[i];
      do {
        std::fill_n(&rows_[place], 4, order.rows[i]);
      } while ((place += 4) < order.starts[i + 1]);
    }
    return rows_.data();
  }

 private:
  const Problem& problem_;
  const Leaves& leaves_;
  std::vector<Row> rows_;
};

}  // namespace rpf
