#include "components/corners.hpp"

#include <bit>

namespace rpf {

double total_weight(const BoxSums& sums, std::size_t sum) {
  double total = 0;
  const double* const end = sums.weights[sums.last(sum)];
  for (const double* w = sums.weights[sums.first(sum)]; w != end; ++w) total += std::abs(*w);
  return total;
}

// On one axis a box's indicator is [cell >= lower] - [cell >= upper]. Multiplying out gives the
// corners.
RPF_INLINE std::size_t Corners::write_box(auto n_axes, auto width, std::size_t corner,
                                          const Cell* lower, const Cell* upper, Edges edges,
                                          double factor, const double* value, Scale scale) {
  const unsigned must = edges.subset & edges.open_below, may = edges.subset & edges.closed_above;
  // Writing all corners that a small order could have is quicker than guessing which ones it has.
  constexpr bool kTriesAll = !std::is_integral_v<decltype(n_axes)>;
  if (!kTriesAll && (factor == 0 || (must & ~may))) return corner;
  const unsigned tried = kTriesAll ? edges.subset : may & ~must;
  for (unsigned chosen = tried;; chosen = (chosen - 1) & tried) {
    const unsigned at_upper = kTriesAll ? chosen : chosen | must;
    Fixed negate = 0;
    for (std::size_t a = 0; a < n_axes; ++a) {
      const Cell is_inside = -static_cast<Cell>(edges.subset >> a & 1);
      const Cell is_upper = -static_cast<Cell>(at_upper >> a & 1);
      cells_[corner * n_axes + a] = (upper[a] & is_upper) | (lower[a] & is_inside & ~is_upper);
      negate ^= static_cast<Fixed>(is_upper);
    }
    for (std::size_t v = 0; v < width; ++v) {
      weights_[corner * width + v] = (scale.fixed(factor * value[v]) ^ negate) - negate;
    }
    corner += (((must & ~at_upper) | (at_upper & ~may)) == 0) & (factor != 0);
    if (chosen == 0) return corner;
  }
}

Corners::Corners(const BoxSums& sums, std::size_t sum, const Scale& scale)
    : Corners(sums.set(sum).size(), sums.weights.cols) {
  for (std::size_t box = sums.first(sum); box < sums.last(sum); ++box) {
    unsigned closed_above = 0;
    for (std::size_t a = 0; a < order; ++a) {
      closed_above |= unsigned{sums.upper_edge(box, a) != kOpen} << a;
    }
    const std::size_t first = size_;
    resize(first + (std::size_t{1} << std::popcount(closed_above)) + 1);
    const Cell* const upper = (sums.upper.data ? sums.upper : sums.lower)[box];
    size_ = write_box(order, n_scores, first, sums.lower[box], upper, {~0u, 0, closed_above}, 1,
                      sums.weights[box], scale);
  }
  if (sums.upper.data) merge();
}

void Corners::add_projections(const Cell* lower, const Cell* upper, double* factors,
                              const double* value, const Scale& scale) {
  with_shape([&](auto n_axes, auto width) {
    const unsigned n_subsets = 1u << n_axes;
    unsigned open_below = 0, closed_above = 0;
    std::size_t most = 1;
    for (std::size_t a = 0; a < n_axes; ++a) {
      open_below |= unsigned{lower[a] == 0} << a;
      closed_above |= unsigned{upper[a] != kOpen} << a;
      most *= 1 + (lower[a] != 0) + (upper[a] != kOpen);
      // An open lower edge is the same corner as leaving the axis out.
      const unsigned axis = 1u << a;
      const double is_open = lower[a] == 0;
      for (unsigned with = axis; with < n_subsets; with = (with + 1) | axis) {
        factors[with ^ axis] += is_open * factors[with];
      }
    }
    std::size_t corner = size_;
    resize(size_ + most + 1);
#pragma GCC unroll 8
    for (unsigned subset = 0; subset < n_subsets; ++subset) {
      corner = write_box(n_axes, width, corner, lower, upper, {subset, open_below, closed_above},
                         factors[subset], value, scale);
    }
    size_ = corner;
  });
}

void Corners::merge(std::size_t first) {
  constexpr std::uint32_t kEmpty = ~std::uint32_t{0};
  std::vector<std::uint32_t> hashed(std::bit_ceil(2 * (size_ - first)), kEmpty);
  const std::size_t mask = hashed.size() - 1;
  with_shape([&](auto n_axes, auto width) {
    const Matrix<Cell> at{cells_.data(), size_, n_axes};
    const Matrix<Fixed> weight{weights_.data(), size_, width};
    const auto move = [&](std::size_t from, std::size_t to) {
      for (std::size_t a = 0; a < n_axes; ++a) at[to][a] = at[from][a];
      for (std::size_t v = 0; v < width; ++v) weight[to][v] = weight[from][v];
    };
    std::size_t kept = first;
    for (std::size_t i = first; i < at.rows; ++i) {
      const auto differs = [&](std::size_t other) {
        Cell difference = 0;
        for (std::size_t a = 0; a < n_axes; ++a) difference |= at[i][a] ^ at[other][a];
        return difference != 0;
      };
      std::uint64_t hash = 0;
      for (std::size_t a = 0; a < n_axes; ++a) {
        hash = std::rotl((hash + static_cast<std::uint64_t>(at[i][a])) * 0x9e3779b97f4a7c15, 32);
      }
      std::size_t place = hash & mask;
      while (hashed[place] != kEmpty && differs(hashed[place])) place = (place + 1) & mask;
      if (hashed[place] == kEmpty) {
        hashed[place] = static_cast<std::uint32_t>(kept);
        move(i, kept++);
      } else {
        for (std::size_t v = 0; v < width; ++v) weight[hashed[place]][v] += weight[i][v];
      }
    }
    size_ = first;
    for (std::size_t i = first; i < kept; ++i) {
      if (std::any_of(weight[i], weight[i + 1], [](Fixed w) { return w != 0; })) move(i, size_++);
    }
  });
}

OwnedBoxSums exported(std::vector<std::optional<ScaledCorners>> parts, std::size_t n_scores) {
  OwnedBoxSums result;
  result.n_scores = n_scores;
  for (const auto& part : parts) result.width = std::max(result.width, part->set.size());
  for (const auto& part : parts) result.add_sum(part->set, part->corners.size());
  const auto n_corners = static_cast<std::size_t>(result.offsets.back());
  result.lower.reserve(n_corners * result.width);
  result.weights.reserve(n_corners * n_scores);
  for (auto& part : parts) {
    const Corners& corners = part->corners;
    for (std::size_t i = 0; i < corners.size(); ++i) {
      for (std::size_t a = 0; a < result.width; ++a) {
        result.lower.push_back(a < corners.order ? corners.cells(i)[a] : 0);
      }
      for (std::size_t v = 0; v < n_scores; ++v) {
        result.weights.push_back(part->scale.real(corners.weights(i)[v]) * part->factor);
      }
    }
    part.reset();
  }
  return result;
}

}  // namespace rpf
