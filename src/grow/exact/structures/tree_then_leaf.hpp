// "tree_then_leaf": a candidate tries single thresholds in leaves drawn by how many they have.
#pragma once

#include "grow/exact/structures/tree_pool.hpp"

namespace rpf {

class TreeThenLeaf : public TreePool {
 public:
  using TreePool::TreePool;

 private:
  void try_groups(Entry entry) override {
    if (settings_.deterministic) {
      for (const auto& [order, weight] : members_) {
        try_values(entry, *order, Sums::kDirect, spread(order->lo, order->hi));
      }
      return;
    }
    for (std::uint32_t i = 0; i < settings_.n_try_split_points; ++i) {
      const Group& group = pick(std::span(groups_), total_);
      const Order& order = *pick(members(group), group.weight).order;
      const std::uint32_t value = growth_.stream.integer(order.lo, order.hi);
      try_values(entry, order, Sums::kDirect, {&value, 1});
    }
  }
};

}  // namespace rpf
