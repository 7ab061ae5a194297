#include "grow/fast/pool.hpp"

#include <cmath>
#include <tuple>
#include <utility>

#include "base/simd.hpp"

namespace rpf::fast {
namespace {

constexpr double kOverhead = 30;  // of trying a leaf, in rows
constexpr double kLeastPromise = 0.1;

// A leaf's turn comes the sooner, the more it has promised and the less it costs to try.
double wait_of(const Leaf& leaf) {
  return std::sqrt(static_cast<double>(leaf.in_bag().size()) + kOverhead) /
         (leaf.promise + kLeastPromise);
}

}  // namespace

Leaf* Pool::take() {
  std::pop_heap(waiting_.begin(), waiting_.end());
  const Turn turn = waiting_.back();
  waiting_.pop_back();
  if (!waiting_.empty()) {
    const auto* const next = reinterpret_cast<const std::byte*>(waiting_[0].leaf);
    for (const int line : {0, 1, 2, 3}) RPF_PREFETCH(next + 64 * line);
  }
  now_ = turn.time;
  n_rows_ -= turn.leaf->rows.size();
  return turn.leaf;
}

void Pool::put(Leaf* leaf, Stream& stream) {
  n_rows_ += leaf->rows.size();
  waiting_.push_back({now_ + stream.uniform() * wait_of(*leaf), leaf});
  std::push_heap(waiting_.begin(), waiting_.end());
  if (n_rows_ > most_rows_) make_room();
}

// Retires the leaves that hold the most rows for the longest time, but never the root. They keep
// their values.
void Pool::make_room() {
  std::vector<std::tuple<double, std::int32_t, Turn*>> burdens;
  burdens.reserve(waiting_.size());
  for (Turn& turn : waiting_) {
    const double burden = (turn.time - now_) * static_cast<double>(turn.leaf->rows.size());
    burdens.emplace_back(turn.leaf->slot == 0 ? -1 : burden, turn.leaf->slot, &turn);
  }
  std::ranges::make_heap(burdens);
  for (; n_rows_ > most_rows_ / 8 * 7; burdens.pop_back()) {
    std::ranges::pop_heap(burdens);
    Leaf* const leaf = std::exchange(std::get<Turn*>(burdens.back())->leaf, nullptr);
    n_rows_ -= leaf->rows.size();
    store_.discard(leaf);
  }
  std::erase_if(waiting_, [](const Turn& turn) { return !turn.leaf; });
  std::make_heap(waiting_.begin(), waiting_.end());
}

}  // namespace rpf::fast
