#include "grow/fast/pool.hpp"

#include <cmath>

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

void Leaf::set_rows(std::span<const Row> rows, std::size_t n_in_bag) {
  rows_.reserve(rows.size() + kAhead);
  rows_.assign(rows.begin(), rows.end());
  rows_.resize(rows.size() + kAhead);
  n_in_bag_ = n_in_bag;
}

std::unique_ptr<Leaf> Pool::take() {
  std::pop_heap(waiting_.begin(), waiting_.end());
  Turn turn = std::move(waiting_.back());
  waiting_.pop_back();
  if (!waiting_.empty()) RPF_PREFETCH(waiting_[0].leaf.get());
  now_ = turn.time;
  n_rows_ -= turn.leaf->n_rows();
  return std::move(turn.leaf);
}

void Pool::put(std::unique_ptr<Leaf> leaf, Stream& stream) {
  n_rows_ += leaf->n_rows();
  waiting_.push_back({now_ + stream.uniform() * wait_of(*leaf), std::move(leaf)});
  std::push_heap(waiting_.begin(), waiting_.end());
  if (n_rows_ > most_rows_) make_room();
}

// Retires the leaves that hold the most rows for the longest time. They keep their values.
void Pool::make_room() {
  std::ranges::sort(waiting_, {}, [&](const Turn& turn) {
    const double burden = (turn.time - now_) * static_cast<double>(turn.leaf->n_rows());
    return std::pair(turn.leaf->slot == 0 ? -1 : burden, turn.leaf->slot);
  });
  for (; n_rows_ > most_rows_ / 8 * 7; waiting_.pop_back()) {
    n_rows_ -= waiting_.back().leaf->n_rows();
  }
  std::make_heap(waiting_.begin(), waiting_.end());
}

}  // namespace rpf::fast
