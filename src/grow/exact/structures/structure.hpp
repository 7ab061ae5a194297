// A split structure says what the pool's entries are and which thresholds a candidate tries.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "grow/exact/trials.hpp"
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
    const std::span values = room(std::min(settings_.n_try_split_points, hi - lo));
    for (std::size_t j = 0; j < values.size(); ++j) {
      values[j] = lo + static_cast<std::uint32_t>((j + 1) * width / (values.size() + 1));
    }
    return values;
  }

  // Up to `n_try_split_points` different values of [lo, hi), ascending.
  Values distinct(std::uint32_t lo, std::uint32_t hi) {
    if (settings_.deterministic) return spread(lo, hi);
    const std::uint32_t k = std::min(settings_.n_try_split_points, hi - lo);
    return draw_distinct(lo, hi, k, room(k).data());
  }

  // Draws `k` such values into `values`. If there are fewer, the last repeats. Like R, it takes
  // all, shuffles a short range, or else draws again on a repeat.
  template <class Count>
  Values draw_distinct(std::uint32_t lo, std::uint32_t hi, Count k, std::uint32_t* values) {
    if (k >= hi - lo) {
      growth_.stream.skip_shuffle(hi - lo);
      for (std::uint32_t i = 0; i < k; ++i) values[i] = std::min(lo + i, hi - 1);
      return {values, k};
    }
    if (std::uint64_t{4} * k >= hi - lo) {
      if (shuffled_.size() < std::size_t{4} * k) shuffled_.resize(std::size_t{4} * k);
      std::iota(shuffled_.data(), shuffled_.data() + std::size_t{4} * k, lo);
      growth_.stream.partial_shuffle(shuffled_.data(), hi - lo, k, values);
    } else {
      for (std::uint32_t i = 0; i < k; ++i) {
        for (bool repeats = true; repeats;) {
          values[i] = growth_.stream.integer(lo, hi);
          repeats = false;
          for (std::uint32_t j = 0; j < i; ++j) repeats |= values[j] == values[i];
        }
      }
    }
    return sorted(values, k);
  }

  template <class Count>
  static Values sorted(std::uint32_t* values, Count count) {
    if (count > 32) {
      std::sort(values, values + count);
      return {values, count};
    }
    // A few random values: an insertion sort by minimum and maximum has no branch to mispredict.
    for (std::size_t i = 1; i < count; ++i) {
      std::uint32_t moving = values[i];
      for (std::size_t j = 0; j < i; ++j) {
        const std::uint32_t swap = (values[j] ^ moving) & (0 - std::uint32_t{moving < values[j]});
        values[j] ^= swap;
        moving ^= swap;
      }
      values[i] = moving;
    }
    return {values, count};
  }

  // A buffer that lasts until the next call.
  std::span<std::uint32_t> room(std::size_t size) {
    if (values_.size() < size) [[unlikely]] {
      values_.resize(size);
    }
    return {values_.data(), size};
  }

  // Adds a trial with a threshold just below each of these distinct values of the leaf.
  void try_values(Entry entry, const Order& order, Sums sums, Values values) {
    Threshold* threshold = growth_.trials.add(entry, order, sums, values.size());
    for (const std::uint32_t value : values) {
      RPF_PREFETCH(order.starts + (order.n_values <= Order::kManyValues ? value : 0));
      *threshold++ = {value, Threshold::kAtNextRow};
    }
  }

  const Growth growth_;
  const Settings& settings_;

 private:
  std::vector<std::uint32_t> values_, shuffled_;
};

}  // namespace rpf
