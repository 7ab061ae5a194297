// The base of the three structures whose entries are trees rather than leaves.
#pragma once

#include <set>
#include <utility>

#include "grow/exact/structures/structure.hpp"

namespace rpf {

class TreePool : public Structure {
 public:
  using Structure::Structure;

  void add_leaf(Slot slot) override {
    const Tree& tree = growth_.leaves.tree_of(slot);
    if (slot != tree.slots.front()) return;
    for (const int k : tree.splittable) {
      Target target = target_for(joined(tree.set, k), k);
      if (!known_.insert(target).second) continue;
      targets_.push_back(std::move(target));
      growth_.pool.append();
    }
  }

  void propose(std::span<const Entry> candidates) override {
    for (const Entry entry : candidates) {
      gather_groups(targets_[entry]);
      if (!groups_.empty()) try_groups(entry);
    }
  }

 protected:
  // The tree that would receive the halves, and the predictors to split on.
  using Target = std::pair<PredictorSet, PredictorSet>;

  struct Weighted {
    const Order* order;
    std::uint64_t weight;  // its number of valid thresholds
  };

  // The leaves of one source tree that can be split on one predictor. The sources of a target are
  // the tree itself, and the tree without that predictor.
  struct Group {
    std::size_t first, last;  // in `members_`
    std::uint64_t weight;
  };

  virtual Target target_for(PredictorSet tree, int k) const { return {std::move(tree), {k}}; }
  virtual void try_groups(Entry entry) = 0;

  std::span<Weighted> members(const Group& group) {
    return {members_.data() + group.first, members_.data() + group.last};
  }

  // The first item at which the running sum of weights reaches a random share of `total`.
  template <class Item>
  Item& pick(std::span<Item> items, std::uint64_t total) {
    const double target = growth_.stream.uniform() * static_cast<double>(total);
    std::uint64_t sum = 0;
    for (Item& item : items) {
      sum += item.weight;
      if (static_cast<double>(sum) >= target) return item;
    }
    return items.back();
  }

  std::vector<Group> groups_;
  std::vector<Weighted> members_;
  std::uint64_t total_ = 0;

 private:
  void gather_groups(const Target& target) {
    groups_.clear();
    members_.clear();
    total_ = 0;
    for (const int k : target.second) {
      without_ = target.first;
      std::erase(without_, k);
      gather_group(without_, k);
      gather_group(target.first, k);
    }
  }

  void gather_group(const PredictorSet& source, int k) {
    Group group{members_.size(), 0, 0};
    for (const Slot slot : growth_.leaves.slots(source)) {
      const Order& order = growth_.leaves.order(slot, k);
      if (order.width() > 0) members_.push_back({&order, order.width()});
      group.weight += order.width();
    }
    group.last = members_.size();
    if (group.weight > 0) groups_.push_back(group);
    total_ += group.weight;
  }

  std::vector<Target> targets_;
  std::set<Target> known_;
  PredictorSet without_;
};

}  // namespace rpf
