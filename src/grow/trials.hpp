// The thresholds that a round tries: made by the split structure, scored under the loss.
#pragma once

#include <vector>

#include "grow/leaves.hpp"
#include "grow/pool.hpp"

namespace rpf {

// How the terms on the two sides of a threshold are added up. Rounding breaks ties between
// splits, so the order is part of the result.
enum class Sums : std::uint8_t {
  kSorted,  // one running sum along the leaf's order; the upper side is the rest of the total
  kDirect,  // each side on its own, by position
  kBinned,  // each bin by position, then a running sum over the bins
};

struct Threshold {
  static constexpr Cell kAtNextRow = 0;

  std::uint32_t below;  // the number of rows
  Cell cut;             // or `kAtNextRow`, which saves looking it up for thresholds that lose

  Cell cut_in(const Order& order, const Problem& problem) const {
    return cut == kAtNextRow ? problem.cells[order.predictor][order.rows[below]] : cut;
  }
};

// Some thresholds of one leaf on one predictor, ascending.
struct Trial {
  const Order* order;
  Entry entry;
  std::uint32_t first, last;
  Sums sums;
};

class Trials {
 public:
  explicit Trials(const Problem& problem) : problem_(problem) {}

  void clear() {
    list.clear();
    thresholds_.clear();
  }

  // Begins a trial. In a leaf with missing values it always tries "missing or not".
  void open(Entry entry, const Order& order, Sums sums) {
    const auto first = static_cast<std::uint32_t>(thresholds_.size());
    list.push_back({&order, entry, first, first, sums});
    if (problem_.has_missing[order.predictor] && order.lo == 1 &&
        problem_.cells[order.predictor][order.rows[0]] == 0) {
      add(1, 1);
    }
  }

  // Adds the threshold below the leaf's distinct value number `value` to the open trial.
  void add(std::uint32_t value, Cell cut = Threshold::kAtNextRow) {
    thresholds_.push_back({list.back().order->starts[value], cut});
    ++list.back().last;
  }

  std::span<const Threshold> thresholds(const Trial& trial) const {
    return {thresholds_.data() + trial.first, thresholds_.data() + trial.last};
  }

  std::vector<Trial> list;

 private:
  const Problem& problem_;
  std::vector<Threshold> thresholds_;
};

}  // namespace rpf
