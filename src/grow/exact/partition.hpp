// Divides a list of rows into two sides, keeping their order.
#pragma once

#include <vector>

#include "base/picking.hpp"
#include "grow/exact/order.hpp"

namespace rpf {

class Partition {
 public:
  explicit Partition(std::size_t n_rows) : upper_(n_rows + kBlock), sides_(n_rows / kBlock + 1) {}

  // Copies the rows of the lower side to `target`, then the others. `target` may be the list
  // itself. Returns the size of the lower side.
  template <class IsUpper>
  std::size_t operator()(Rows rows, Row* target, IsUpper is_upper) {
    const Row *row = rows.data(), *const end = row + rows.size();
    Row *lower = target, *upper = upper_.data();
    // Whole blocks are divided by a mask of their sides, and the rest row by row without a branch.
    if (rows.size() >= kBlock) {
      with_picker([&](auto picker) {
        for (std::uint32_t* sides = sides_.data(); end - row >= kBlock; row += kBlock) {
          std::uint32_t mask = 0;
          for (const Row* half : {row + 16, row}) {
            RPF_PREFETCH(half + std::min(kRowsPerPage, end - half));
            for (std::size_t i = 16; i-- > 0;) mask = 2 * mask + is_upper(half[i]);
          }
          upper = picker.items(row, mask, upper);
          lower = picker.items(row, ~mask, lower);
          *sides++ = mask;
        }
      });
    }
    std::uint32_t mask = 0;
    for (unsigned i = 0; row != end; ++i) {
      const Row next = *row++;
      const std::uint32_t side = is_upper(next);
      *lower = *upper = next;
      upper += side;
      lower += 1 - side;
      mask |= side << i;
    }
    sides_[rows.size() / kBlock] = mask;
    std::copy(upper_.data(), upper, lower);
    return static_cast<std::size_t>(lower - target);
  }

  // A bit for each row of the last list: whether it went to the upper side.
  const std::uint32_t* sides() const { return sides_.data(); }

 private:
  static constexpr std::ptrdiff_t kBlock = 32;

  std::vector<Row> upper_;
  std::vector<std::uint32_t> sides_;
};

}  // namespace rpf
