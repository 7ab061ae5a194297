// Running sums of whole numbers, which a few independent comparisons search.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/simd.hpp"

namespace rpf {

// A tree whose nodes hold, for each of their eight children, the sum of those before it. The total
// must stay below 2^63.
class PrefixTree {
 public:
  struct Found {
    std::size_t item;
    std::uint64_t into;  // how far beyond the items before it the target lies
  };

  std::uint64_t total() const { return total_; }
  std::uint64_t weight(std::size_t item) const { return weights_[item]; }

  void append(std::uint64_t weight) {
    const std::size_t item = weights_.size();
    if (item == std::size_t{1} << kBits * levels_.size()) {
      add_from_lane<kFan>(levels_.emplace_back(1)[0].before.data(), 1, total_);
    }
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].size() == item >> kBits * (level + 1)) levels_[level].emplace_back();
    }
    weights_.push_back(0);
    set(item, weight);
  }

  void set(std::size_t item, std::uint64_t weight) {
    const std::uint64_t difference = weight - std::exchange(weights_[item], weight);
    total_ += difference;
    for (auto& level : levels_) {
      add_from_lane<kFan>(level[item / kFan].before.data(), item % kFan + 1, difference);
      item /= kFan;
    }
  }

  // The first item at which the running sum reaches `target`, which is at most the total.
  Found find(std::uint64_t target) const {
    std::size_t item = 0;
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      const auto& before = (*level)[item].before;
      // Sign bits add up side by side, and as signed numbers the compiler leaves them that way.
      const auto passed = [&](std::size_t child) {
        return static_cast<std::int64_t>(before[child] - target) >> 63;
      };
      const auto child =
          static_cast<std::size_t>(((-passed(1) - passed(2)) - passed(3)) -
                                   ((passed(4) + passed(5)) + (passed(6) + passed(7))));
      item = item * kFan + child;
      target -= before[child];
    }
    return {item, target};
  }

 private:
  static constexpr std::size_t kBits = 3, kFan = 1 << kBits;

  struct alignas(64) Node {
    std::array<std::uint64_t, kFan> before{};
  };

  std::vector<std::uint64_t> weights_;
  std::vector<std::vector<Node>> levels_{1};  // from the items up
  std::uint64_t total_ = 0;
};

}  // namespace rpf
