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
inline std::size_t Corners::write_box(std::size_t corner, const Cell* lower, const Cell* upper,
                                      Edges edges, double factor, const double* value,
                                      const Scale& scale) {
  for (unsigned chosen = edges.two_sided;; chosen = (chosen - 1) & edges.two_sided, ++corner) {
    const unsigned at_upper = chosen | edges.only_upper;
    Fixed negate = 0;
    for (std::size_t a = 0; a < order; ++a) {
      const Cell is_inside = -static_cast<Cell>(edges.inside >> a & 1);
      const Cell is_upper = -static_cast<Cell>(at_upper >> a & 1);
      cells(corner)[a] = (upper[a] & is_upper) | (lower[a] & is_inside & ~is_upper);
      negate ^= static_cast<Fixed>(is_upper);
    }
    for (std::size_t v = 0; v < n_scores; ++v) {
      weights(corner)[v] = (scale.fixed(factor * value[v]) ^ negate) - negate;
    }
    if (chosen == 0) return corner + 1;
  }
}

Corners::Corners(const BoxSums& sums, std::size_t sum, const Scale& scale)
    : Corners(sums.set(sum).size(), sums.weights.cols) {
  for (std::size_t box = sums.first(sum); box < sums.last(sum); ++box) {
    unsigned closed_above = 0;
    for (std::size_t a = 0; a < order; ++a)
      closed_above |= unsigned{sums.upper_edge(box, a) != kOpen} << a;
    const std::size_t first = size_;
    resize(first + (std::size_t{1} << std::popcount(closed_above)));
    write_box(first, sums.lower[box], (sums.upper.data ? sums.upper : sums.lower)[box],
              {~0u, 0, closed_above}, 1, sums.weights[box], scale);
  }
  if (sums.upper.data) merge();
}

void Corners::add_projections(const Cell* lower, const Cell* upper, double* factors,
                              const double* value, const Scale& scale) {
  const unsigned n_subsets = 1u << order;
  unsigned open_below = 0, closed_above = 0;
  std::size_t most = 1;
  for (std::size_t a = 0; a < order; ++a) {
    open_below |= unsigned{lower[a] == 0} << a;
    closed_above |= unsigned{upper[a] != kOpen} << a;
    most *= 1 + (lower[a] != 0) + (upper[a] != kOpen);
  }
  // An open lower edge is the same corner as leaving the axis out.
  for (unsigned rest = open_below; rest != 0; rest &= rest - 1) {
    const unsigned axis = rest & (0 - rest);
    for (unsigned with = axis; with < n_subsets; with = (with + 1) | axis) {
      factors[with ^ axis] += factors[with];
    }
  }
  std::size_t corner = size_;
  resize(size_ + most);
  for (unsigned subset = 0; subset < n_subsets; ++subset) {
    if (factors[subset] == 0 || (subset & open_below & ~closed_above)) continue;
    const Edges edges{subset, subset & open_below, subset & closed_above & ~open_below};
    corner = write_box(corner, lower, upper, edges, factors[subset], value, scale);
  }
  size_ = corner;
}

void Corners::merge(std::size_t first) {
  constexpr std::uint32_t kEmpty = ~std::uint32_t{0};
  std::vector<std::uint32_t> hashed(std::bit_ceil(2 * (size_ - first)), kEmpty);
  const std::size_t mask = hashed.size() - 1;
  const auto move = [&](std::size_t from, std::size_t to) {
    for (std::size_t a = 0; a < order; ++a) cells(to)[a] = cells(from)[a];
    for (std::size_t v = 0; v < n_scores; ++v) weights(to)[v] = weights(from)[v];
  };
  std::size_t kept = first;
  for (std::size_t i = first; i < size_; ++i) {
    const auto differs = [&](std::size_t other) {
      Cell difference = 0;
      for (std::size_t a = 0; a < order; ++a) difference |= cells(i)[a] ^ cells(other)[a];
      return difference != 0;
    };
    std::uint64_t hash = 0;
    for (std::size_t a = 0; a < order; ++a) {
      hash = std::rotl((hash + static_cast<std::uint64_t>(cells(i)[a])) * 0x9e3779b97f4a7c15, 32);
    }
    std::size_t at = hash & mask;
    while (hashed[at] != kEmpty && differs(hashed[at])) at = (at + 1) & mask;
    if (hashed[at] == kEmpty) {
      hashed[at] = static_cast<std::uint32_t>(kept);
      move(i, kept++);
    } else {
      for (std::size_t v = 0; v < n_scores; ++v) weights(hashed[at])[v] += weights(i)[v];
    }
  }
  size_ = first;
  for (std::size_t i = first; i < kept; ++i) {
    if (std::any_of(weights(i), weights(i + 1), [](Fixed w) { return w != 0; })) move(i, size_++);
  }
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
