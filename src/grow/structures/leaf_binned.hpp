// "leaf_binned": the entries of "leaf", trying boundaries between bins that are fixed for the fit.
#pragma once

#include "grow/structures/leaf.hpp"

namespace rpf {

// The leaves' orders are by bin here, so their distinct values are the bins that hold rows.
class LeafBinned : public LeafStructure {
 public:
  using LeafStructure::LeafStructure;

 private:
  void try_order(Entry entry, const Order& order) override {
    const Cell* const bins = growth_.problem.keys(order.predictor);
    const auto bin = [&](std::uint32_t value) {
      return static_cast<std::uint32_t>(bins[order.rows[order.starts[value]]]);
    };
    growth_.trials.open(entry, order, Sums::kBinned);
    std::uint32_t value = order.lo;
    for (const std::uint32_t boundary : distinct(bin(order.lo - 1), bin(order.hi - 1))) {
      while (bin(value) <= boundary) ++value;
      growth_.trials.add(value, growth_.problem.boundaries(order.predictor)[boundary]);
    }
  }
};

}  // namespace rpf
