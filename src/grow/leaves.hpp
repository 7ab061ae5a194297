// The trees and leaves of a growing family, with each leaf's rows in every order it needs.
#pragma once

#include <map>
#include <vector>

#include "base/arena.hpp"
#include "grow/problem.hpp"

namespace rpf {

using Slot = std::uint32_t;
using Rows = std::span<const Row>;

// A leaf's rows by (value, position) on one predictor. Rows repeat as in the bootstrap sample,
// unless they are listed `once`.
// The `Arena::kSlack` items after them can be read too, and are at most the number of rows.
struct Order {
  enum State : std::uint8_t { kUnsorted, kSorted, kIndexed };

  Row* rows;                    // once sorted; null if they all have the same value
  const std::uint32_t* starts;  // once indexed: the rows below each distinct value, with repeats
  std::uint32_t size;           // with repeats
  std::uint32_t n_listed;
  std::uint32_t lo, hi;  // once indexed: the distinct values that are admissible thresholds
  Slot slot;
  int predictor;
  State state;
  bool once;
  bool can_split_missing;  // from the other values; once indexed

  std::uint32_t width() const { return hi - lo; }
};

// A family's bootstrap sample.
struct Bag {
  Rows rows;                             // each once
  std::span<const std::uint8_t> counts;  // by row
};

struct Leaf {
  std::uint32_t tree;
  std::uint32_t first_order;   // then one for each further splittable predictor of the tree
  std::uint32_t size;          // with repeats
  std::span<Row> in_bag;       // each row once
  std::span<Row> out_of_bag;   // empty unless asked for
  std::span<Row> by_position;  // with repeats; empty unless asked for, but in the root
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

// Copies the `n_lower` rows of the lower side to `target`, then the others, keeping their order.
template <class IsUpper>
void partition_rows(Rows rows, std::size_t n_lower, Row* target, IsUpper is_upper) {
  std::size_t lower = 0, upper = n_lower;
  for (const Row row : rows) {
    const std::size_t side = is_upper(row);
    target[lower + ((upper - lower) & (0 - side))] = row;
    upper += side;
    lower += 1 - side;
  }
}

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

  // Orders are numbered by slot, then by predictor. They come indexed, and stay until a split.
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
  Order sorted_order(Row* rows, Slot slot, int predictor) const;
  bool sorts_on_demand(const Tree& tree) const;
  void sort(Order& order);
  void index(Order& order);
  std::size_t mark_sides(Rows rows, int predictor, Cell cut);
  Row* divide(std::span<Row> rows, std::size_t n_lower, bool in_place);

  const Problem& problem_;
  const bool with_positions_, with_out_of_bag_;
  Arena<std::uint32_t> arena_;
  std::vector<Tree> trees_;
  std::map<PredictorSet, std::uint32_t> tree_numbers_;
  std::vector<Leaf> leaves_;
  std::vector<Order> orders_;
  std::vector<std::uint8_t> counts_;    // by row
  std::vector<std::uint8_t> is_upper_;  // by row, for the rows of the leaf being split
  std::vector<std::uint32_t> scratch_, next_;
  std::vector<std::uint64_t> keyed_;
};

}  // namespace rpf
