// The trees and leaves of a growing family, with each leaf's rows in every order it needs.
#pragma once

#include <map>
#include <vector>

#include "grow/exact/partition.hpp"
#include "grow/exact/problem.hpp"

namespace rpf {

// A family's bootstrap sample. A row can occur in it several times, at different *positions*.
struct Bag {
  Rows rows;                             // the distinct ones
  std::span<const std::uint8_t> counts;  // how often each row of the data occurs
};

struct Leaf {
  std::uint32_t tree;
  std::uint32_t first_order;   // its orders follow each other, one for each splittable predictor
  std::uint32_t size;          // with repeats
  std::span<Row> in_bag;       // each row once
  std::span<Row> out_of_bag;   // empty unless asked for
  std::span<Row> by_position;  // with repeats; except in the root, empty unless asked for
};

struct Tree {
  PredictorSet set;
  PredictorSet splittable;
  std::vector<Slot> slots;
};

struct Halves {
  Slot lower, upper;
  bool replaced;  // the upper half has taken over the slot of the leaf
};

class Leaves {
 public:
  Leaves(const Problem& problem, bool with_positions, bool with_out_of_bag);

  // Starts a family with the root alone.
  void plant(Rows sample);

  Halves split(Slot slot, int predictor, Cell cut);

  Bag bag() const { return {leaves_[0].in_bag, counts_}; }
  const Leaf& operator[](Slot slot) const { return leaves_[slot]; }
  const Tree& tree_of(Slot slot) const { return trees_[leaves_[slot].tree]; }

  // The leaves of the tree on `set`, in the order their slots were made.
  std::span<const Slot> slots(const PredictorSet& set) const;

  // Orders are numbered by slot, then by predictor. `order` sorts and indexes one on first use. The
  // reference is valid until the next split.
  const Order& order(std::uint32_t number) {
    Order& found = orders_[number];
    if (found.state != Order::kIndexed) index(found);
    return found;
  }
  const Order& order(Slot slot, int predictor);
  const Order& unindexed_order(std::uint32_t number) const { return orders_[number]; }

 private:
  std::uint32_t tree_on(const PredictorSet& set);
  std::uint32_t order_number(Slot slot, int predictor) const;
  Order unsorted_order(Slot slot, int predictor) const;
  bool sorts_on_demand(const Tree& tree) const;
  void sort(Order& order);
  void index(Order& order);
  void divide(const Order& source, bool in_place, Order& lower, Order& upper);

  const Problem& problem_;
  const bool with_positions_, with_out_of_bag_;
  // Marks have an arena of their own, so that all items of the first are at most the number of
  // rows. `Screen` relies on that when it reads beyond the end of an order.
  Order::Memory arena_;
  Order::Memory marks_;
  std::vector<Tree> trees_;
  std::map<PredictorSet, std::uint32_t> tree_numbers_;
  std::vector<Leaf> leaves_;
  std::vector<Order> orders_;
  std::vector<std::uint8_t> counts_;    // by row
  std::vector<std::uint8_t> is_upper_;  // by row, for the rows of the leaf being split
  Partition partition_;
  // Buffers of the radix sort.
  std::vector<std::uint32_t> bucket_starts_;
  std::vector<std::uint64_t> keyed_rows_;
};

}  // namespace rpf
