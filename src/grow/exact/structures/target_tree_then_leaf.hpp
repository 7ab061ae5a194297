// "target_tree_then_leaf": a candidate is a tree, and tries thresholds on any of its predictors.
#pragma once

#include "grow/exact/structures/tree_pool.hpp"

namespace rpf {

class TargetTreeThenLeaf : public TreePool {
 public:
  using TreePool::TreePool;

 private:
  Target target_for(PredictorSet tree, int) const override { return {tree, tree}; }

  void try_groups(Entry entry) override {
    settings_.deterministic ? try_spread(entry) : try_drawn(entry);
  }

  // The thresholds of all leaves are numbered in one sequence.
  void try_spread(Entry entry) {
    const Weighted* member = members_.data();
    std::uint64_t passed = 0;
    for (const std::uint32_t number : spread(0, static_cast<std::uint32_t>(total_))) {
      for (; passed + member->weight <= number; ++member) passed += member->weight;
      const auto value = static_cast<std::uint32_t>(member->order->lo + number - passed);
      try_values(entry, *member->order, Sums::kSorted, {&value, 1});
    }
  }

  // Draws without replacement: each tried threshold lowers the weight of its leaf by one.
  void try_drawn(Entry entry) {
    tried_.clear();
    for (auto left = std::min<std::uint64_t>(settings_.n_try_split_points, total_); left-- > 0;) {
      Group& group = pick(std::span(groups_), total_);
      if (group.weight == 0) continue;
      Weighted& member = pick(members(group), group.weight);
      if (member.weight == 0) continue;
      const Order& order = *member.order;
      Tried threshold{&order, 0};
      do {
        threshold.second = growth_.stream.integer(order.lo, order.hi);
      } while (std::ranges::find(tried_, threshold) != tried_.end());
      tried_.push_back(threshold);
      try_values(entry, order, Sums::kSorted, {&threshold.second, 1});
      --member.weight;
      --group.weight;
      --total_;
    }
  }

  using Tried = std::pair<const Order*, std::uint32_t>;
  std::vector<Tried> tried_;
};

}  // namespace rpf
