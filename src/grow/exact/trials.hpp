// The thresholds that a round tries: made by the split structure, scored under the loss.
#pragma once

#include <vector>

#include "grow/exact/leaves.hpp"
#include "grow/exact/pool.hpp"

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

  std::uint32_t value;  // the first of the order's distinct values on the upper side
  Cell cut;             // `kAtNextRow` means that value's cell, which is looked up only if needed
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
  void clear() { n_trials_ = n_thresholds_ = 0; }

  // Adds a trial, and returns the room for its `count` thresholds. In a leaf with missing values
  // it also tries "missing or not", before them.
  Threshold* add(Entry entry, const Order& order, Sums sums, std::size_t count) {
    if (n_trials_ == trials_.size() || n_thresholds_ + count >= thresholds_.size()) [[unlikely]] {
      make_room(count);
    }
    const auto first = static_cast<std::uint32_t>(n_thresholds_);
    if (order.can_split_missing) thresholds_[n_thresholds_++] = {1, 1};
    n_thresholds_ += count;
    trials_[n_trials_++] = {&order, entry, first, static_cast<std::uint32_t>(n_thresholds_), sums};
    return &thresholds_[n_thresholds_ - count];
  }

  std::span<Trial> list() { return {trials_.data(), n_trials_}; }
  void keep_first(std::size_t count) { n_trials_ = count; }

  std::span<const Threshold> thresholds() const { return {thresholds_.data(), n_thresholds_}; }
  std::span<const Threshold> thresholds(const Trial& trial) const {
    return {thresholds_.data() + trial.first, thresholds_.data() + trial.last};
  }

 private:
  RPF_NOINLINE void make_room(std::size_t count) {
    trials_.resize(std::max(trials_.size(), 2 * n_trials_ + 1));
    thresholds_.resize(std::max(thresholds_.size(), 2 * n_thresholds_ + count + 1));
  }

  std::vector<Trial> trials_;
  std::vector<Threshold> thresholds_;
  std::size_t n_trials_ = 0, n_thresholds_ = 0;
};

}  // namespace rpf
