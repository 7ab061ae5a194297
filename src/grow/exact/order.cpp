#include "grow/exact/order.hpp"

#include <utility>

#include "base/picking.hpp"

namespace rpf {
namespace {

constexpr std::uint32_t kBlock = Order::kBlock;

// Writes the marks of an order, a few rows at a time.
class Marks {
 public:
  Marks(Order& order, Order::Memory& memory)
      : order_(order), next_(memory.take(2 * (order.size / kBlock) + 3)) {
    order.marks = next_;
  }

  void append(std::uint32_t bits, int count) {
    pending_ |= std::uint64_t{bits} << n_pending_;
    n_pending_ += static_cast<std::uint32_t>(count);
    const std::uint32_t full = n_pending_ / kBlock;
    write();
    n_values_ += full * static_cast<std::uint32_t>(std::popcount(next_[1]));
    next_ += 2 * full;
    pending_ >>= kBlock * full;
    n_pending_ %= kBlock;
  }

  // Appends the rows of a block that `taken` selects. If a value's first row is left out, its mark
  // must pass to the next row that is taken. An addition does that: the rows left out are a run of
  // ones in `~taken`, so adding a mark within the run sends a carry to the bit just beyond it. A
  // carry out of the block goes into the next.
  void append_some(std::uint32_t bits, std::uint32_t taken, auto picker) {
    carried_ = (carried_ >> kBlock) + ~taken + (bits & ~taken);
    append(picker.bits(static_cast<std::uint32_t>(carried_) | bits, taken), std::popcount(taken));
  }

  void finish() {
    write();
    order_.n_values = next_[2] = n_values_ + static_cast<std::uint32_t>(std::popcount(pending_));
  }

 private:
  void write() {
    next_[0] = n_values_;
    next_[1] = static_cast<std::uint32_t>(pending_);
  }

  Order& order_;
  std::uint32_t* next_;
  std::uint64_t pending_ = 0, carried_ = 0;
  std::uint32_t n_pending_ = 0, n_values_ = 0;
};

}  // namespace

void Order::mark(const Cell* keys, Memory& memory) {
  Marks written(*this, memory);
  Cell previous = -1;
  for (std::uint32_t first = 0; first < size; first += kBlock) {
    const std::uint32_t count = std::min(kBlock, size - first);
    std::uint32_t bits = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Cell key = keys[rows[first + i]];
      bits |= std::uint32_t{key != std::exchange(previous, key)} << i;
    }
    written.append(bits, static_cast<int>(count));
  }
  written.finish();
}

void Order::hand_down_marks(const std::uint32_t* sides, Order& lower, Order& upper,
                            Memory& memory) const {
  with_picker([&](auto picker) {
    Marks first(lower, memory), second(upper, memory);
    for (std::uint32_t block = 0, n = size; block * kBlock < n; ++block) {
      const std::uint32_t bits = marks[2 * block + 1], is_upper = sides[block];
      const std::uint32_t is_row = ~0u >> (kBlock - std::min(kBlock, n - block * kBlock));
      first.append_some(bits, is_row & ~is_upper, picker);
      second.append_some(bits, is_upper, picker);
    }
    first.finish();
    second.finish();
  });
}

void Order::find_starts(const std::uint8_t* counts, Memory& memory) {
  if (n_values > kManyValues) return once ? count_blocks(counts, memory) : void();
  std::uint32_t* next = memory.take(n_values + 1);
  starts = next;
  next[n_values] = size;
  if (once) {
    std::uint32_t sum = 0;
    for (const Row row : Rows(rows, n_listed)) *next++ = std::exchange(sum, sum + counts[row]);
    return;
  }
  for (std::uint32_t first = 0, end = size; first < end; first += kBlock) {
    for (std::uint32_t bits = marks[2 * (first / kBlock) + 1]; bits != 0; bits &= bits - 1) {
      *next++ = first + static_cast<std::uint32_t>(std::countr_zero(bits));
    }
  }
}

void Order::count_blocks(const std::uint8_t* counts, Memory& memory) {
  std::uint32_t* next = memory.take(n_listed / kBlock + 1);
  starts = next;
  std::uint32_t sum = *next = 0;
  for (const Row *row = rows, *end = rows + n_listed; end - row >= kBlock; *++next = sum) {
    for (std::size_t half = 0; half < 2; ++half) {
      RPF_PREFETCH(row + std::min(kRowsPerPage, end - row));
      for (std::size_t i = 0; i < kBlock / 2; ++i) sum += counts[*row++];
    }
  }
}

std::uint32_t Order::count_below(std::uint32_t value, const std::uint8_t* counts) const {
  std::uint32_t sum = starts[value / kBlock];
  for (std::uint32_t i = value / kBlock * kBlock; i < value; ++i) sum += counts[rows[i]];
  return sum;
}

// Guesses the value's block as if ties were spread evenly, and walks from there. Even the longest
// walk is far cheaper than the sum over the rows that follows it.
std::uint32_t Order::find_mark(std::uint32_t value) const {
  auto block = static_cast<std::uint32_t>(std::uint64_t{value} * (size / kBlock) / n_values);
  while (marks[2 * block] > value) --block;
  while (marks[2 * block + 2] <= value) ++block;
  std::uint32_t bits = marks[2 * block + 1];
  for (std::uint32_t passed = marks[2 * block]; passed < value; ++passed) bits &= bits - 1;
  return block * kBlock + static_cast<std::uint32_t>(std::countr_zero(bits));
}

}  // namespace rpf
