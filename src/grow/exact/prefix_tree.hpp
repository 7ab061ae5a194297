// Running sums of whole numbers, laid out so that a search needs no unpredictable branch.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/simd.hpp"

namespace rpf {

// A tree whose nodes hold the running sums of their eight children. The total must stay below 2^63.
class PrefixTree {
 public:
  struct Found {
    std::size_t item;
    std::uint64_t into;  // how far beyond the items before it the target lies
    std::uint64_t weight;
  };

  std::uint64_t total() const { return total_; }

  std::uint64_t weight(std::size_t item) const {
    const Node& node = bottom_[item / kFan];
    return node.sums[item % kFan] - before_item(node, item % kFan);
  }

  void append(std::uint64_t weight) {
    if (size_ == kFan << kBits * levels_.size()) {
      add_from_lane<kFan>(levels_.emplace_back(1)[0].sums.data(), 1, total_);
    }
    if (size_ % kFan == 0) bottom_.emplace_back();
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].size() == size_ >> kBits * (level + 2)) levels_[level].emplace_back();
    }
    add(size_++, weight);
  }

  // A negative difference wraps around.
  void add(std::size_t item, std::uint64_t difference) {
    total_ += difference;
    add_from_lane<kFan>(bottom_[item / kFan].sums.data(), item % kFan, difference);
    for (auto& level : levels_) {
      item /= kFan;
      add_from_lane<kFan>(level[item / kFan].sums.data(), item % kFan + 1, difference);
    }
  }

  // The first item at which the running sum reaches `target`, which is at most the total.
  Found find(std::uint64_t target) const {
    const std::size_t place = descend(target);
    const Node& node = bottom_[place];
    const std::size_t child = count_below(node.sums.data(), target);
    const std::uint64_t before = before_item(node, child);
    return {place * kFan + child, target - before, node.sums[child] - before};
  }

 private:
  static constexpr std::size_t kBits = 3, kFan = 1 << kBits;

  struct alignas(64) Node {
    std::array<std::uint64_t, kFan> sums{};
  };

  // The sum of the items before `child` in a bottom node. The mask makes it 0 for the first.
  static std::uint64_t before_item(const Node& node, std::size_t child) {
    return node.sums[(child - 1) % kFan] & (0 - std::uint64_t{child > 0});
  }

  // How many of seven sums lie below `target`, without a branch: a difference shifted by 63 is -1
  // if it is negative, else 0. The brackets let the additions run in parallel; with unsigned
  // numbers the compiler would rearrange them into one chain.
  static std::size_t count_below(const std::uint64_t* sums, std::uint64_t target) {
    const auto sign = [&](int i) { return static_cast<std::int64_t>(sums[i] - target) >> 63; };
    return static_cast<std::size_t>(((-sign(0) - sign(1)) - sign(2)) -
                                    ((sign(3) + sign(4)) + (sign(5) + sign(6))));
  }

  // Returns the bottom node, and takes the weight before it off `target`.
  std::size_t descend(std::uint64_t& target) const {
    std::size_t place = 0;
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      const auto& before = (*level)[place].sums;
      const std::size_t child = count_below(&before[1], target);
      place = place * kFan + child;
      target -= before[child];
    }
    return place;
  }

  std::vector<Node> bottom_;               // the sum up to and with each item
  std::vector<std::vector<Node>> levels_;  // upwards: the sum before each child
  std::size_t size_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace rpf
