// "tree_then_all_leaves": a candidate tries thresholds in every leaf of its source trees.
#pragma once

#include "grow/exact/structures/tree_pool.hpp"

namespace rpf {

class TreeThenAllLeaves : public TreePool {
 public:
  using TreePool::TreePool;

 private:
  void try_groups(Entry entry) override {
    for (const auto& [order, weight] : members_) {
      const Values values =
          settings_.deterministic ? spread(order->lo, order->hi) : with_repeats(*order);
      try_values(entry, *order, values.size() == 1 ? Sums::kDirect : Sums::kSorted, values);
    }
  }

  Values with_repeats(const Order& order) {
    const std::span values = room(settings_.n_try_split_points);
    for (std::uint32_t& value : values) value = growth_.stream.integer(order.lo, order.hi);
    return sorted(values.data(), values.size());
  }
};

}  // namespace rpf
