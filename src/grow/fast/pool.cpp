#include "grow/fast/pool.hpp"

#include <cmath>

namespace rpf::fast {
namespace {

// A leaf's turn comes the sooner, the more it has promised and the less it costs to try.
double wait_of(const Leaf& leaf) {
  return std::sqrt(static_cast<double>(leaf.n_in_bag) + 30) / (leaf.promise + 0.1);
}

}  // namespace

std::unique_ptr<Leaf> Pool::take() {
  std::pop_heap(waiting_.begin(), waiting_.end());
  Turn turn = std::move(waiting_.back());
  waiting_.pop_back();
  now_ = turn.time;
  n_rows_ -= turn.leaf->rows.size();
  return std::move(turn.leaf);
}

void Pool::put(std::unique_ptr<Leaf> leaf, Stream& stream) {
  n_rows_ += leaf->rows.size();
  waiting_.push_back({now_ + stream.uniform() * wait_of(*leaf), leaf->slot, std::move(leaf)});
  std::push_heap(waiting_.begin(), waiting_.end());
  if (n_rows_ > most_rows_) make_room();
}

// Retires the leaves that hold the most rows for the longest time. They keep their values.
void Pool::make_room() {
  std::ranges::sort(waiting_, {}, [&](const Turn& turn) {
    const double burden = (turn.time - now_) * static_cast<double>(turn.leaf->rows.size());
    return std::pair(turn.slot == 0 ? -1 : burden, turn.slot);
  });
  for (; n_rows_ > most_rows_ / 8 * 7; waiting_.pop_back()) {
    n_rows_ -= waiting_.back().leaf->rows.size();
  }
  std::make_heap(waiting_.begin(), waiting_.end());
}

}  // namespace rpf::fast
