#include "grow/exact/leaves.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rpf {
namespace {

constexpr std::size_t kManyPredictors = 100;

// An order with a single value needs neither its rows nor an index.
void set_sorted(Order& order) {
  if (order.n_values == 1) order.rows = nullptr;
  order.state = order.rows ? Order::kSorted : Order::kIndexed;
}

}  // namespace

Leaves::Leaves(const Problem& problem, bool with_positions, bool with_out_of_bag)
    : problem_(problem),
      with_positions_(with_positions || problem.n_predictors() > kManyPredictors),
      with_out_of_bag_(with_out_of_bag),
      counts_(problem.n_rows()),
      is_upper_(problem.n_rows()),
      partition_(problem.n_rows()) {}

std::uint32_t Leaves::tree_on(const PredictorSet& set) {
  const auto [found, is_new] =
      tree_numbers_.try_emplace(set, static_cast<std::uint32_t>(trees_.size()));
  if (is_new) trees_.push_back({set, problem_.splittable(set), {}});
  return found->second;
}

std::span<const Slot> Leaves::slots(const PredictorSet& set) const {
  const auto found = tree_numbers_.find(set);
  if (found == tree_numbers_.end()) return {};
  return trees_[found->second].slots;
}

std::uint32_t Leaves::order_number(Slot slot, int predictor) const {
  const PredictorSet& splittable = tree_of(slot).splittable;
  const auto place = std::ranges::lower_bound(splittable, predictor) - splittable.begin();
  return leaves_[slot].first_order + static_cast<std::uint32_t>(place);
}

const Order& Leaves::order(Slot slot, int predictor) {
  return order(order_number(slot, predictor));
}

Order Leaves::unsorted_order(Slot slot, int predictor) const {
  const Leaf& leaf = leaves_[slot];
  const bool once = problem_.lists_rows_once(predictor);
  const std::uint32_t n_listed = once ? static_cast<std::uint32_t>(leaf.in_bag.size()) : leaf.size;
  return {.rows = nullptr,
          .starts = nullptr,
          .marks = nullptr,
          .size = leaf.size,
          .n_listed = n_listed,
          .n_values = once ? n_listed : 1,
          .lo = 0,
          .hi = 0,
          .slot = slot,
          .predictor = predictor,
          .state = Order::kUnsorted,
          .once = once,
          .can_split_missing = false};
}

void Leaves::plant(Rows sample) {
  const std::size_t n = sample.size();
  arena_.clear();
  marks_.clear();
  trees_.clear();
  tree_numbers_.clear();
  orders_.clear();

  Row* const by_position = arena_.take(n);
  std::ranges::copy(sample, by_position);
  std::ranges::fill(counts_, 0);
  for (const Row row : sample) ++counts_[row];
  Row* const all = arena_.take(n);
  std::iota(all, all + n, Row{0});
  const std::size_t n_in_bag =
      partition_({all, n}, all, [counts = counts_.data()](Row row) { return counts[row] == 0; });
  leaves_.assign(1, {tree_on({}),
                     0,
                     static_cast<std::uint32_t>(n),
                     {all, n_in_bag},
                     {all + n_in_bag, with_out_of_bag_ ? n - n_in_bag : 0},
                     {by_position, n}});
  trees_[0].slots = {0};

  for (const int k : trees_[0].splittable) {
    orders_.push_back(unsorted_order(0, k));
    if (!sorts_on_demand(trees_[0])) sort(orders_.back());
  }
}

// With many predictors, most of a leaf's orders are never drawn, so they are sorted only when
// needed. With `min_leaf_rows` above 1 all are needed, as the pool blocks those without a valid
// threshold.
bool Leaves::sorts_on_demand(const Tree& tree) const {
  return tree.splittable.size() > kManyPredictors && problem_.settings.min_leaf_rows == 1;
}

// A radix sort is stable, so ties stay in order of position.
void Leaves::sort(Order& order) {
  const Leaf& leaf = leaves_[order.slot];
  const Rows rows = order.once ? leaf.in_bag : leaf.by_position;
  const Cell* const keys = problem_.keys(order.predictor);
  const auto key_bits = static_cast<unsigned>(
      std::bit_width(static_cast<unsigned>(problem_.n_keys(order.predictor))));
  const auto most_bits = std::clamp(static_cast<unsigned>(std::bit_width(rows.size())), 4u, 14u);
  const unsigned n_passes = (key_bits + most_bits - 1) / most_bits;
  const unsigned bits = (key_bits + n_passes - 1) / n_passes;
  keyed_rows_.resize(2 * problem_.n_rows());
  std::span from(keyed_rows_.data(), rows.size()),
      to(keyed_rows_.data() + rows.size(), rows.size());
  std::ranges::transform(rows, from.begin(), [=](Row row) {
    return static_cast<std::uint64_t>(keys[row]) << 32 | row;
  });
  for (unsigned shift = 32; shift < 32 + key_bits; shift += bits, std::swap(from, to)) {
    const auto digit = [=](std::uint64_t item) { return item >> shift & ((1u << bits) - 1); };
    bucket_starts_.assign(std::size_t{1} << bits, 0);
    for (const std::uint64_t item : from) ++bucket_starts_[digit(item)];
    std::exclusive_scan(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin(), 0u);
    for (const std::uint64_t item : from) to[bucket_starts_[digit(item)]++] = item;
  }
  Row* const sorted = arena_.take(rows.size());
  std::ranges::transform(from, sorted, [](std::uint64_t item) { return static_cast<Row>(item); });
  order.rows = sorted;
  if (!order.once) order.mark(keys, marks_);
  set_sorted(order);
}

// Finds where the distinct values start, and which of them leave `min_leaf_rows` on either side.
void Leaves::index(Order& order) {
  if (order.state == Order::kUnsorted) sort(order);
  if (order.state == Order::kIndexed) return;
  const std::uint32_t least = problem_.settings.min_leaf_rows;
  const std::uint8_t* const counts = counts_.data();
  order.find_starts(counts, arena_);
  std::uint32_t lo = 1, hi = order.n_values;
  while (lo < hi && order.below(lo, counts) < least) ++lo;
  while (lo < hi && order.size - order.below(hi - 1, counts) < least) --hi;
  order.state = Order::kIndexed;
  order.lo = lo;
  order.hi = hi;
  order.can_split_missing = problem_.has_missing[order.predictor] && lo == 1 && lo < hi &&
                            problem_.cells[order.predictor][order.rows[0]] == 0;
}

// Makes the halves' orders from their parent's. The partition is stable, so they need no sorting.
void Leaves::divide(const Order& source, bool in_place, Order& lower, Order& upper) {
  if (source.rows) {
    const Rows list{source.rows, source.n_listed};
    lower.rows = in_place ? source.rows : arena_.take(list.size());
    upper.rows = lower.rows + lower.n_listed;
    partition_(list, lower.rows, [is_upper = is_upper_.data()](Row row) { return is_upper[row]; });
    if (!source.once) source.hand_down_marks(partition_.sides(), lower, upper, marks_);
  }
  set_sorted(lower);
  set_sorted(upper);
}

Halves Leaves::split(Slot slot, int predictor, Cell cut) {
  const Leaf parent = leaves_[slot];
  const PredictorSet& set = trees_[parent.tree].set;
  const bool within = std::ranges::find(set, predictor) != set.end();
  const std::uint32_t tree = within ? parent.tree : tree_on(joined(set, predictor));
  const bool replaced = within && problem_.settings.delete_leaves;
  const auto lower_slot = static_cast<Slot>(leaves_.size());
  const Halves halves{lower_slot, replaced ? slot : lower_slot + 1, replaced};

  const PredictorSet& splittable = trees_[tree].splittable;
  const auto n_orders = static_cast<std::uint32_t>(splittable.size());
  const auto first_order = static_cast<std::uint32_t>(orders_.size());
  Leaf lower{tree, first_order, 0, {}, {}, {}};
  Leaf upper{tree, replaced ? parent.first_order : first_order + n_orders, 0, {}, {}, {}};

  const Cell* const cells = problem_.cells[predictor];
  const std::uint8_t* const counts = counts_.data();
  std::uint8_t* const is_upper = is_upper_.data();
  std::uint32_t n_upper = 0;
  for (const Row row : parent.in_bag) n_upper += counts[row] * (is_upper[row] = cells[row] >= cut);
  upper.size = n_upper;
  lower.size = parent.size - n_upper;

  const auto share_out = [&](std::span<Row> Leaf::* list, auto side_of) {
    const std::span<Row> rows = parent.*list;
    const std::span target{replaced ? rows.data() : arena_.take(rows.size()), rows.size()};
    const std::size_t below = partition_(rows, target.data(), side_of);
    lower.*list = target.first(below);
    upper.*list = target.subspan(below);
  };
  const auto marked = [=](Row row) { return is_upper[row]; };
  share_out(&Leaf::in_bag, marked);
  if (with_out_of_bag_) share_out(&Leaf::out_of_bag, [=](Row row) { return cells[row] >= cut; });
  if (with_positions_) share_out(&Leaf::by_position, marked);

  leaves_.push_back(lower);
  trees_[tree].slots.push_back(halves.lower);
  if (replaced) {
    leaves_[slot] = upper;
  } else {
    leaves_.push_back(upper);
    trees_[tree].slots.push_back(halves.upper);
  }

  orders_.resize(first_order + (replaced ? 1 : 2) * n_orders);
  for (std::uint32_t i = 0; i < n_orders; ++i) {
    const int k = splittable[i];
    const Order source = orders_[within ? parent.first_order + i : order_number(slot, k)];
    Order& first = orders_[lower.first_order + i] = unsorted_order(halves.lower, k);
    Order& second = orders_[upper.first_order + i] = unsorted_order(halves.upper, k);
    if (source.state == Order::kUnsorted || (!replaced && sorts_on_demand(trees_[tree]))) continue;
    divide(source, replaced, first, second);
  }
  return halves;
}

}  // namespace rpf
