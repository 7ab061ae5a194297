// A split structure says what the pool's entries are and which thresholds a candidate tries.
#pragma once

#include <algorithm>
#include <vector>

#include "grow/trials.hpp"
#include "random/stream.hpp"

namespace rpf {

// The parts of a growing family that a structure works with.
struct Growth {
  const Problem& problem;
  Leaves& leaves;
  Pool& pool;
  Stream& stream;
  Trials& trials;
};

class Structure {
 public:
  explicit Structure(const Growth& growth) : growth_(growth), settings_(growth.problem.settings) {}
  virtual ~Structure() = default;

  // Appends the entries that a new leaf brings, the root included.
  virtual void add_leaf(Slot slot) = 0;

  // Called when an upper half has taken over the slot, before the lower half is added.
  virtual void replace_leaf(Slot) {}

  // Adds the trials of the round's candidates.
  virtual void propose(std::span<const Entry> candidates) = 0;

 protected:
  using Values = std::span<const std::uint32_t>;

  // Up to `n_try_split_points` evenly spaced values of [lo, hi).
  Values spread(std::uint32_t lo, std::uint32_t hi) {
    const std::uint64_t width = hi - lo;
    const std::uint64_t k = std::min(settings_.n_try_split_points, hi - lo);
    values_.clear();
    for (std::uint64_t j = 1; j <= k; ++j) {
      values_.push_back(lo + static_cast<std::uint32_t>(j * width / (k + 1)));
    }
    return values_;
  }

  // Up to `n_try_split_points` different values of [lo, hi), ascending.
  Values distinct(std::uint32_t lo, std::uint32_t hi) {
    if (settings_.deterministic) return spread(lo, hi);
    const std::uint32_t k = std::min(settings_.n_try_split_points, hi - lo);
    if (std::uint64_t{4} * k >= hi - lo) {
      growth_.stream.partial_shuffle(lo, hi, k, values_);
    } else {
      values_.clear();
      while (values_.size() < k) {
        const std::uint32_t value = growth_.stream.integer(lo, hi);
        if (std::ranges::find(values_, value) == values_.end()) values_.push_back(value);
      }
    }
    return sorted_values();
  }

  Values sorted_values() {
    if (values_.size() > 16) {
      std::ranges::sort(values_);
      return values_;
    }
    // A few random values: an insertion sort by minimum and maximum has no branch to mispredict.
    for (std::size_t i = 1; i < values_.size(); ++i) {
      std::uint32_t moving = values_[i];
      for (std::size_t j = 0; j < i; ++j) {
        const std::uint32_t here = values_[j];
        values_[j] = std::min(here, moving);
        moving = std::max(here, moving);
      }
      values_[i] = moving;
    }
    return values_;
  }

  void try_values(Entry entry, const Order& order, Sums sums, Values values) {
    growth_.trials.open(entry, order, sums);
    for (const std::uint32_t value : values) growth_.trials.add(value);
  }

  const Growth growth_;
  const Settings& settings_;
  std::vector<std::uint32_t> values_;
};

}  // namespace rpf
