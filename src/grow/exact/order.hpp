// A leaf's rows in their order along one predictor, and where its distinct values start.
#pragma once

#include "base/arena.hpp"
#include "base/types.hpp"

namespace rpf {

using Slot = std::uint32_t;
using Rows = std::span<const Row>;

// Long lists of rows do not fit the cache, so loops prefetch them this far ahead.
inline constexpr std::ptrdiff_t kRowsPerPage = 1024;

// The rows, sorted by value and then by position. They repeat as in the bootstrap sample, unless
// they are listed `once`. It is safe to read `Arena::kSlack` items beyond their end, and those
// items are at most the number of rows. A round visits orders at random, so each fills one cache
// line.
//
// An order is prepared in stages: `kSorted` has its rows and marks, and `kIndexed` also its starts
// and its range of thresholds. Its distinct values are numbered from 0.
struct alignas(64) Order {
  using Memory = Arena<std::uint32_t>;
  enum State : std::uint8_t { kUnsorted, kSorted, kIndexed };

  static constexpr std::uint32_t kBlock = 32;

  // With more distinct values, a start for each would double the memory and seldom be read.
  static constexpr std::uint32_t kManyValues = 1024;

  Row* rows;  // set when sorted; null if they all have the same value

  // Set when indexed. With up to `kManyValues` distinct values, `starts[v]` is the number of rows
  // below value v. With more, rows that are listed once get that number only for every `kBlock`th
  // value, and rows that repeat get none, as it can be found from their marks.
  const std::uint32_t* starts;

  // Set when sorted, for rows that repeat. Each block of `kBlock` rows has two words: the number of
  // distinct values before it, and a bit for each row that starts one. The number of all values
  // comes last. A leaf's halves inherit the marks, which spares reading their rows' keys.
  const std::uint32_t* marks;

  std::uint32_t size;      // with repeats
  std::uint32_t n_listed;  // the length of `rows`
  std::uint32_t n_values;  // set when sorted
  std::uint32_t lo, hi;    // set when indexed: the values in [lo, hi) are valid thresholds
  Slot slot;
  int predictor;
  State state;
  bool once;               // see `Problem::lists_rows_once`
  bool can_split_missing;  // set when indexed: whether missing values can be split off

  // The number of valid thresholds.
  std::uint32_t width() const { return hi - lo; }

  // The number of rows below a distinct value, with the repeats that `counts` has by row.
  std::uint32_t below(std::uint32_t value, const std::uint8_t* counts) const {
    if (n_values <= kManyValues) return starts[value];
    return once ? count_below(value, counts) : find_mark(value);
  }

  // The place in `rows` at which a distinct value starts, given the result of `below` for it.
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
