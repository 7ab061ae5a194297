// A leaf's rows in their order along one predictor, and where its distinct values start.
#pragma once

#include "base/arena.hpp"
#include "base/types.hpp"

namespace rpf {

using Slot = std::uint32_t;
using Rows = std::span<const Row>;

// A long list of rows comes from main memory, faster if it is asked for a page ahead.
inline constexpr std::ptrdiff_t kRowsPerPage = 1024;

// The rows by (value, position). They repeat as in the bootstrap sample, unless they are listed
// `once`. The `Arena::kSlack` items after them can be read too, and are at most the number of rows.
// Candidates are drawn from all over the orders, so each has one cache line.
struct alignas(64) Order {
  using Memory = Arena<std::uint32_t>;
  enum State : std::uint8_t { kUnsorted, kSorted, kIndexed };

  static constexpr std::uint32_t kBlock = 32;

  // With more distinct values, a start for each would double the memory and seldom be read.
  static constexpr std::uint32_t kManyValues = 1024;

  Row* rows;  // once sorted; null if they all have the same value

  // Set once indexed. With up to `kManyValues` distinct values, `starts[v]` is the number of rows
  // below value v. With more, rows that are listed once get that number only for every `kBlock`th
  // value, and rows that repeat get none, as it can be found from their marks.
  const std::uint32_t* starts;

  // Set once sorted, for rows that repeat. Each block of `kBlock` rows has two words: the number of
  // distinct values before it, and a bit for each row that starts one. The number of all values
  // comes last. A leaf's halves inherit the marks, which spares reading their rows' keys.
  const std::uint32_t* marks;

  std::uint32_t size;  // with repeats
  std::uint32_t n_listed;
  std::uint32_t n_values;  // once sorted
  std::uint32_t lo, hi;    // once indexed: the distinct values that are admissible thresholds
  Slot slot;
  int predictor;
  State state;
  bool once;
  bool can_split_missing;  // from the other values; once indexed

  std::uint32_t width() const { return hi - lo; }

  // The number of rows below a distinct value, with the repeats that `counts` has by row.
  std::uint32_t below(std::uint32_t value, const std::uint8_t* counts) const {
    if (n_values <= kManyValues) return starts[value];
    return once ? count_below(value, counts) : find_mark(value);
  }

  // The same among the listed rows.
  std::uint32_t listed(std::uint32_t value, std::uint32_t below) const {
    return once ? value : below;
  }

  // Sets the marks from the rows' keys.
  void mark(const Cell* keys, Memory& memory);

  // Sets the marks of its halves. `sides` has a bit for each row that went to the upper.
  void hand_down_marks(const std::uint32_t* sides, Order& lower, Order& upper,
                       Memory& memory) const;

  void find_starts(const std::uint8_t* counts, Memory& memory);

 private:
  void count_blocks(const std::uint8_t* counts, Memory& memory);
  std::uint32_t count_below(std::uint32_t value, const std::uint8_t* counts) const;
  std::uint32_t find_mark(std::uint32_t value) const;
};

}  // namespace rpf
