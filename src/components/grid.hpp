// A dense table over a few cuts of each of some predictors.
#pragma once

#include <array>
#include <vector>

#include "base/simd.hpp"
#include "components/corners.hpp"

namespace rpf {

// Where the scores of a row are, in a plain array.
struct RowScores {
  Fixed* scores;

  Fixed* operator()(std::size_t row, std::size_t n_scores) const { return scores + row * n_scores; }
};

class Grid {
 public:
  // `cuts[a]` are ascending and start with 0; coordinates on that axis are below `ends[a]`.
  void lay_out(const std::vector<std::vector<Cell>>& cuts, std::span<const Cell> ends) {
    offsets_.resize(cuts.size());
    shape_.resize(cuts.size());
    size_ = 1;
    for (std::size_t a = cuts.size(); a-- > 0;) {
      offsets_[a].resize(ends[a] + 1);
      std::uint32_t* const offsets = offsets_[a].data();
      shape_[a] = cuts[a].size();
      vectorised([&, stride = size_] {
        for (std::size_t j = 0; j < cuts[a].size(); ++j) {
          const Cell end = j + 1 < cuts[a].size() ? cuts[a][j + 1] : ends[a];
          std::fill(offsets + cuts[a][j], offsets + end, static_cast<std::uint32_t>(j * stride));
        }
      });
      offsets[ends[a]] = kOutside;
      size_ *= shape_[a];
    }
  }

  std::size_t size() const { return size_; }

  // A point's place is the sum of its offsets. If a coordinate is the end of its axis, that sum
  // is beyond the grid.
  std::size_t offset(std::size_t axis, Cell coordinate) const { return offsets_[axis][coordinate]; }

  // Replaces each entry by the sum of those at or below it on all axes.
  template <class T>
  void accumulate(T* table, std::size_t n_lanes) const {
    vectorised([&] {
      T* const end = table + size_ * n_lanes;
      std::size_t stride = n_lanes;
      for (std::size_t a = shape_.size(); a-- > 0; stride *= shape_[a]) {
        const std::size_t length = stride * shape_[a];
        for (T* block = table; block != end && length > stride; block += length) {
          if (stride == 1) {
            T sum = 0;
            for (std::size_t i = 0; i < length; ++i) block[i] = sum += block[i];
            continue;
          }
          for (T* line = block + stride; line != block + length; line += stride) {
            add_line(line, line - stride, stride);
          }
        }
      }
    });
  }

  // Calls `visit(row, place)` for each row, whose coordinates are in `columns`, one an axis.
  template <class Visit>
  void for_rows(std::span<const Cell* const> columns, std::size_t n_rows, Visit visit) const {
    with_order(columns.size(), [&](auto order) {
      // Copies that `visit` cannot reach stay in registers.
      std::array<const Cell*, kMaxPurifiedOrder> coordinates;
      std::array<const std::uint32_t*, kMaxPurifiedOrder> offsets;
      for (std::size_t a = 0; a < order; ++a) {
        coordinates[a] = columns[a];
        offsets[a] = offsets_[a].data();
      }
      for (std::size_t row = 0, end = n_rows; row < end; ++row) {
        std::uint32_t place = 0;
        for (std::size_t a = 0; a < order; ++a) place += offsets[a][coordinates[a][row]];
        visit(row, place);
      }
    });
  }

  // Adds to each row's scores at `target(row, n_scores)` those of its place in `table`.
  template <class Target>
  void look_up(const Fixed* table, std::size_t n_scores, std::span<const Cell* const> columns,
               std::size_t n_rows, Target target) const {
    with_width(n_scores, [&](auto width) {
      for_rows(columns, n_rows, [=](std::size_t row, std::size_t place) {
        add_items(target(row, width), width, table + place * width);
      });
    });
  }

 private:
  static constexpr std::uint32_t kOutside = 1u << 31;

  template <class T>
  static void add_line(T* __restrict line, const T* __restrict previous, std::size_t length) {
    for (std::size_t i = 0; i < length; ++i) line[i] += previous[i];
  }

  std::vector<std::vector<std::uint32_t>> offsets_;  // by axis and coordinate
  std::vector<std::size_t> shape_;
  std::size_t size_ = 1;
};

}  // namespace rpf
