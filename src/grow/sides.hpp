// The rows on the two sides of a threshold that has not been applied.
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
    rows_.resize(problem_.n_rows());
    partition_rows(leaves_[order.slot].by_position, threshold.below(), rows_.data(),
                   [=](Row row) { return cells[row] >= cut; });
    const Rows rows{rows_.data(), order.size};
    return {rows.first(threshold.below()), rows.subspan(threshold.below())};
  }

 private:
  const Problem& problem_;
  const Leaves& leaves_;
  std::vector<Row> rows_;
};

}  // namespace rpf
