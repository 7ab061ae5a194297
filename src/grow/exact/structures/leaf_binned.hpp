// "leaf_binned": the entries of "leaf", trying boundaries between bins that are fixed for the fit.
#pragma once

#include "grow/exact/structures/leaf.hpp"

namespace rpf {

// The leaves' orders are by bin here, so their distinct values are the bins that hold rows.
class LeafBinned : public LeafStructure {
 public:
  using LeafStructure::LeafStructure;

  void propose(std::span<const Entry> candidates) override {
    for_orders(candidates, [&](Entry entry, const Order& order) { try_boundaries(entry, order); });
  }

 private:
  void try_boundaries(Entry entry, const Order& order) {
    const Cell* const bins = growth_.problem.keys(order.predictor);
    const auto bin = [&](std::uint32_t value) {
      return static_cast<std::uint32_t>(bins[order.rows[order.starts[value]]]);
    };
    const Values boundaries = distinct(bin(order.lo - 1), bin(order.hi - 1));
    Threshold* threshold = growth_.trials.add(entry, order, Sums::kBinned, boundaries.size());
    std::uint32_t value = order.lo;
    for (const std::uint32_t boundary : boundaries) {
      while (bin(value) <= boundary) ++value;
      *threshold++ = {value, growth_.problem.boundaries(order.predictor)[boundary]};
    }
  }
};

}  // namespace rpf
