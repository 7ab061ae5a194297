// A family's copy of the data, with all that is known of a row side by side in memory.
#pragma once

#include <cstring>
#include <numeric>

#include "base/buffer.hpp"
#include "base/simd.hpp"
#include "grow/fast/problem.hpp"

namespace rpf::fast {

// Some consecutive rows of a list, and for each the row whose line to fetch while it is worked on.
struct Piece {
  std::span<const Row> rows;
  const Row* ahead;
};

// So many rows are added in single precision, and stay in the cache from one pass to the next.
inline constexpr std::size_t kPieceRows = 256;

// The piece of a list that starts at `first`. Main memory needs half a piece's time to answer.
inline Piece piece_of(std::span<const Row> list, std::size_t first) {
  const std::size_t size = std::min(kPieceRows, list.size() - first);
  return {list.subspan(first, size), &list[std::min(first + kPieceRows / 2, list.size() - size)]};
}

// The lines of a table. It is passed by value, so that loops keep it in registers.
struct Lines {
  std::byte* first;
  std::size_t stride;
  std::size_t ranks_start;

  // In the sample: the negative gradients, the Hessians, then what the loss needs to update them.
  // Out of bag: the scores, as doubles that are not aligned.
  float* terms(Row row) const { return reinterpret_cast<float*>(first + row * stride); }
  Rank* ranks(Row row) const { return reinterpret_cast<Rank*>(first + row * stride + ranks_start); }

  RPF_INLINE void fetch(Row row) const {
    RPF_PREFETCH(first + row * stride);
    RPF_PREFETCH(first + row * stride + stride - 1);
  }

  double score(Row row, std::size_t v) const {
    double value;
    std::memcpy(&value, terms(row) + 2 * v, sizeof value);
    return value;
  }
  void set_score(Row row, std::size_t v, double value) const {
    std::memcpy(terms(row) + 2 * v, &value, sizeof value);
  }
};

// The rows of the sample are numbered first, then those out of bag.
class Table {
 public:
  // `n_terms` floats precede each row's ranks.
  Table(const Problem& problem, std::vector<Row> sample, std::size_t n_terms)
      : originals_(std::move(sample)), n_in_bag_(static_cast<Row>(originals_.size())) {
    originals_.reserve(problem.n_rows());
    for (Row row = 0, next = 0; row < problem.n_rows(); ++row) {
      if (next < n_in_bag_ && originals_[next] == row) {
        ++next;
      } else {
        originals_.push_back(row);
      }
    }
    const std::size_t p = problem.n_predictors(), start = n_terms * sizeof(float);
    const std::size_t stride = start + (p + p % 2) * sizeof(Rank);
    bytes_ = Buffer<std::byte>(stride * n_rows());
    lines = {bytes_.data(), stride, start};
    for (Row row = 0; row < n_rows(); ++row) {
      std::copy_n(problem.ranks(originals_[row]), p, lines.ranks(row));
    }
  }

  Row n_rows() const { return static_cast<Row>(originals_.size()); }
  Row n_in_bag() const { return n_in_bag_; }
  Row original(Row row) const { return originals_[row]; }
  std::span<const Row> out_of_bag() const { return std::span(originals_).subspan(n_in_bag_); }

  Lines lines;

 private:
  std::vector<Row> originals_;
  Row n_in_bag_;
  Buffer<std::byte> bytes_;
};

// Deals rows to the two sides of a cut, keeping their order.
struct Division {
  int predictor;
  Rank cut;
  Row* lower;  // where the next row goes
  Row* upper;

  // Calls `visit(row, side)` for each row on the way, with the side 0 below the cut and 1 above.
  template <class Visit>
  void deal(Lines lines, std::span<const Row> list, const Visit& visit) {
    Row *below = lower, *above = upper;
    const int k = predictor;
    const Rank at = cut;
    for (std::size_t first = 0; first < list.size(); first += kPieceRows) {
      auto [rows, ahead] = piece_of(list, first);
      for (const Row row : rows) {
        lines.fetch(*ahead++);
        const std::size_t side = lines.ranks(row)[k] >= at;
        visit(row, side);
        *below = *above = row;
        below += 1 - side;
        above += side;
      }
    }
    lower = below;
    upper = above;
  }
};

}  // namespace rpf::fast
