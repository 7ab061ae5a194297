#include "grow/leaves.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rpf {
namespace {

constexpr std::size_t kManyPredictors = 100;

}  // namespace

Leaves::Leaves(const Problem& problem, bool with_positions, bool with_out_of_bag)
    : problem_(problem),
      with_positions_(with_positions || problem.n_predictors() > kManyPredictors),
      with_out_of_bag_(with_out_of_bag),
      counts_(problem.n_rows()),
      is_upper_(problem.n_rows()),
      scratch_(problem.n_rows()) {}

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
  return {nullptr, nullptr,   leaf.size,        n_listed, 0,    0,
          slot,    predictor, Order::kUnsorted, once,     false};
}

Order Leaves::sorted_order(Row* rows, Slot slot, int predictor) const {
  const Cell* keys = problem_.keys(predictor);
  Order order = unsorted_order(slot, predictor);
  const bool varies =
      rows && (order.once ? order.n_listed > 1 : keys[rows[0]] != keys[rows[order.size - 1]]);
  order.rows = varies ? rows : nullptr;
  order.state = varies ? Order::kSorted : Order::kIndexed;
  return order;
}

void Leaves::plant(Rows sample) {
  const std::size_t n = sample.size();
  arena_.clear();
  trees_.clear();
  tree_numbers_.clear();
  orders_.clear();

  Row* const by_position = arena_.take(n);
  std::ranges::copy(sample, by_position);
  // A byte is enough: the chance that a row is drawn 256 times is below 1e-500.
  std::ranges::fill(counts_, 0);
  for (const Row row : sample) ++counts_[row];
  std::ranges::transform(counts_, is_upper_.begin(), [](std::uint8_t count) { return count == 0; });
  const auto n_in_bag = static_cast<std::size_t>(std::ranges::count(is_upper_, 0));
  std::iota(scratch_.begin(), scratch_.end(), Row{0});
  Row* const all = divide({scratch_.data(), n}, n_in_bag, false);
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

// With many predictors, most of a leaf's orders would never be drawn. But to block the entries
// without a threshold, all must be known.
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
  keyed_.resize(2 * problem_.n_rows());
  std::span from(keyed_.data(), rows.size()), to(keyed_.data() + rows.size(), rows.size());
  std::ranges::transform(rows, from.begin(), [=](Row row) {
    return static_cast<std::uint64_t>(keys[row]) << 32 | row;
  });
  for (unsigned shift = 32; shift < 32 + key_bits; shift += bits, std::swap(from, to)) {
    const auto digit = [=](std::uint64_t item) { return item >> shift & ((1u << bits) - 1); };
    next_.assign(std::size_t{1} << bits, 0);
    for (const std::uint64_t item : from) ++next_[digit(item)];
    std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), 0u);
    for (const std::uint64_t item : from) to[next_[digit(item)]++] = item;
  }
  Row* const sorted = arena_.take(rows.size());
  std::ranges::transform(from, sorted, [](std::uint64_t item) { return static_cast<Row>(item); });
  order = sorted_order(sorted, order.slot, order.predictor);
}

void Leaves::index(Order& order) {
  if (order.state == Order::kUnsorted) sort(order);
  if (order.state == Order::kIndexed) return;
  const Cell* keys = problem_.keys(order.predictor);
  const Row* const rows = order.rows;
  const std::uint32_t size = order.size;
  std::uint32_t* const starts = arena_.take(size + 1);
  std::uint32_t n_values = 0;
  if (order.once) {
    const std::uint8_t* const counts = counts_.data();
    n_values = order.n_listed;
    for (std::uint32_t i = 0, below = 0; i < n_values; below += counts[rows[i++]])
      starts[i] = below;
  } else {
    Cell previous = -1;
    for (std::uint32_t i = 0; i < size; ++i) {
      const Cell key = keys[rows[i]];
      starts[n_values] = i;
      n_values += key != std::exchange(previous, key);
    }
  }
  starts[n_values] = size;
  arena_.give_back(size - n_values);

  const std::uint32_t least = problem_.settings.min_leaf_rows;
  std::uint32_t lo = 1, hi = n_values;
  while (lo < hi && starts[lo] < least) ++lo;
  while (lo < hi && size - starts[hi - 1] < least) --hi;
  order.state = Order::kIndexed;
  order.starts = starts;
  order.lo = lo;
  order.hi = hi;
  order.can_split_missing = problem_.has_missing[order.predictor] && lo == 1 && lo < hi &&
                            problem_.cells[order.predictor][rows[0]] == 0;
}

// Returns the number of rows below the cut.
std::size_t Leaves::mark_sides(Rows rows, int predictor, Cell cut) {
  const Cell* const cells = problem_.cells[predictor];
  std::uint8_t* const is_upper = is_upper_.data();
  std::size_t n_upper = 0;
  for (const Row row : rows) n_upper += is_upper[row] = cells[row] >= cut;
  return rows.size() - n_upper;
}

// The partition is stable, which is why the halves need no sorting.
Row* Leaves::divide(std::span<Row> rows, std::size_t n_lower, bool in_place) {
  Row* const target = in_place ? rows.data() : arena_.take(rows.size());
  if (in_place) {
    std::ranges::copy(rows, scratch_.begin());
    rows = {scratch_.data(), rows.size()};
  }
  const std::uint8_t* const is_upper = is_upper_.data();
  partition_rows(rows, n_lower, target, [=](Row row) { return is_upper[row]; });
  return target;
}

Halves Leaves::split(Slot slot, int predictor, Cell cut) {
  const Leaf parent = leaves_[slot];
  const PredictorSet& set = trees_[parent.tree].set;
  const bool within = std::ranges::find(set, predictor) != set.end();
  const std::uint32_t tree = within ? parent.tree : tree_on(joined(set, predictor));
  const bool replaced = within && problem_.settings.delete_leaves;
  const auto lower_slot = static_cast<Slot>(leaves_.size());
  const Halves halves{lower_slot, replaced ? slot : lower_slot + 1, replaced};

  Order& sorted = orders_[order_number(slot, predictor)];
  if (sorted.state == Order::kUnsorted) sort(sorted);
  if (sorted.once && sorted.state == Order::kSorted) index(sorted);
  const Order own = sorted;
  const Cell* const cells = problem_.cells[predictor];
  const auto listed_below = std::partition_point(own.rows, own.rows + own.n_listed,
                                                 [&](Row row) { return cells[row] < cut; }) -
                            own.rows;
  const std::uint32_t n_lower =
      own.once ? own.starts[listed_below] : static_cast<std::uint32_t>(listed_below);

  const PredictorSet& splittable = trees_[tree].splittable;
  const auto n_orders = static_cast<std::uint32_t>(splittable.size());
  const auto first_order = static_cast<std::uint32_t>(orders_.size());
  Leaf lower{tree, first_order, n_lower, {}, {}, {}};
  Leaf upper{
      tree, replaced ? parent.first_order : first_order + n_orders, own.size - n_lower, {}, {}, {}};
  const auto share_out = [&](std::span<Row> Leaf::* list, std::size_t below) {
    const std::span<Row> rows{divide(parent.*list, below, replaced), (parent.*list).size()};
    lower.*list = rows.first(below);
    upper.*list = rows.subspan(below);
  };
  share_out(&Leaf::in_bag, mark_sides(parent.in_bag, predictor, cut));
  share_out(&Leaf::out_of_bag, mark_sides(parent.out_of_bag, predictor, cut));
  if (with_positions_) share_out(&Leaf::by_position, n_lower);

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
    const Order& source = orders_[within ? parent.first_order + i : order_number(slot, k)];
    if (source.state == Order::kUnsorted || (!replaced && sorts_on_demand(trees_[tree]))) {
      orders_[lower.first_order + i] = unsorted_order(halves.lower, k);
      orders_[upper.first_order + i] = unsorted_order(halves.upper, k);
      continue;
    }
    const std::size_t below = source.once ? lower.in_bag.size() : n_lower;
    Row* rows = source.rows;
    if (rows && k != predictor) {
      rows = divide({rows, source.n_listed}, below, replaced);
    } else if (rows && !replaced) {
      rows = std::copy_n(rows, source.n_listed, arena_.take(source.n_listed)) - source.n_listed;
    }
    orders_[lower.first_order + i] = sorted_order(rows, halves.lower, k);
    orders_[upper.first_order + i] = sorted_order(rows ? rows + below : nullptr, halves.upper, k);
  }
  return halves;
}

}  // namespace rpf
