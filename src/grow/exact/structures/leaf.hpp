// "leaf": an entry is a leaf with a predictor, and tries a few of the leaf's distinct values.
#pragma once

#include "base/simd.hpp"
#include "grow/exact/structures/structure.hpp"

namespace rpf {

// Entries are made in the same sequence as the leaves' orders, so they share their numbers.
class LeafStructure : public Structure {
 public:
  using Structure::Structure;

  void add_leaf(Slot slot) override {
    for_entries(slot, [&](Entry entry) { growth_.pool.append(is_blocked(entry)); });
  }

  void replace_leaf(Slot slot) override {
    if (settings_.min_leaf_rows == 1) return;
    for_entries(slot, [&](Entry entry) { growth_.pool.set_blocked(entry, is_blocked(entry)); });
  }

  void propose(std::span<const Entry> candidates) override {
    // The default of three thresholds has a copy of the loop for itself. With a constant count, the
    // values stay in registers and no loop over them is mispredicted.
    constexpr std::integral_constant<std::uint32_t, 3> kUsual;
    if (settings_.n_try_split_points == kUsual && !settings_.deterministic) {
      return for_orders(candidates, [&](Entry entry, const Order& order) {
        std::array<std::uint32_t, kUsual> values;
        draw_distinct(order.lo, order.hi, kUsual, values.data());
        try_values(entry, order, Sums::kSorted, values);
      });
    }
    for_orders(candidates, [&](Entry entry, const Order& order) {
      try_values(entry, order, Sums::kSorted, distinct(order.lo, order.hi));
    });
  }

 protected:
  // Visits the candidates that have a threshold.
  template <class Visit>
  void for_orders(std::span<const Entry> candidates, const Visit& visit) {
    with_threshold_.resize(candidates.size());
    for (const Entry entry : candidates) {
      const Order& order = growth_.leaves.unindexed_order(entry);
      RPF_PREFETCH(order.rows);
    }
    std::size_t count = 0;
    for (const Entry entry : candidates) {
      with_threshold_[count] = entry;
      count += growth_.leaves.order(entry).width() > 0;
    }
    vectorised([&] {
      for (const Entry entry : std::span(with_threshold_).first(count)) {
        visit(entry, growth_.leaves.unindexed_order(entry));
      }
    });
  }

 private:
  bool is_blocked(Entry entry) {
    return settings_.min_leaf_rows > 1 && growth_.leaves.order(entry).width() == 0;
  }

  template <class Visit>
  void for_entries(Slot slot, const Visit& visit) {
    const std::size_t count = growth_.leaves.tree_of(slot).splittable.size();
    for (Entry i = 0; i < count; ++i) visit(growth_.leaves[slot].first_order + i);
  }

  std::vector<Entry> with_threshold_;
};

}  // namespace rpf
