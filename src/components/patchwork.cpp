#include "components/patchwork.hpp"

#include <algorithm>

namespace rpf {
namespace {

// Balances the two passes of a patch, as long as its grid stays in the processor's cache.
std::size_t room_for(std::size_t n_rows) { return std::clamp<std::size_t>(n_rows, 1024, 1 << 16); }

}  // namespace

Patchwork::Patchwork(const Axes& axes, const PredictorSet& set, Workers& workers)
    : n_rows_(axes.n_rows()), masses_(axes.masses), workers_(workers), cuts_(set.size()) {
  for (const int k : set) {
    rankings_[ranks_.size()] = {axes[k].rank_from.data(), axes.n_cells[k]};
    ranks_.push_back(axes[k].ranks.data());
    ends_.push_back(axes[k].n_ranks);
    seen_.emplace_back(axes[k].n_ranks + 1);
    known_.emplace_back(axes[k].n_ranks + 1).back() = 1;
  }
}

// Lays out the grid for as many of the boxes or corners from `first` on as fit a patch, and returns
// where they end. `edges_of` gives an array of their edges.
std::size_t Patchwork::lay_out(auto order, std::size_t first, std::size_t last, auto edges_of) {
  workers_.check();
  const auto rankings = rankings_;
  std::array<std::uint8_t*, kMaxPurifiedOrder> known;
  std::array<Cell*, kMaxPurifiedOrder> cuts;
  std::array<std::size_t, kMaxPurifiedOrder> n_cuts, n_admitted;
  for (std::size_t a = 0; a < order; ++a) {
    cuts[a] = seen_[a].data();
    known[a] = known_[a].data();
    known[a][0] = 1;
    n_cuts[a] = n_admitted[a] = 1;
  }
  std::size_t end = first;
  for (const std::size_t room = room_for(n_rows_); end < last; ++end) {
    // Whether a cut is new is hard to guess, so it is written down in any case.
    std::size_t size = 1;
    for (std::size_t a = 0; a < order; ++a) {
      for (const Cell* const edge : edges_of(end)) {
        const Cell cut = cuts[a][n_cuts[a]] = rankings[a](edge[a]);
        n_cuts[a] += 1 - std::exchange(known[a][cut], 1);
      }
      size *= n_cuts[a];
    }
    if (size > room && end > first) break;
    for (std::size_t a = 0; a < order; ++a) n_admitted[a] = n_cuts[a];
  }
  for (std::size_t a = 0; a < order; ++a) {
    for (const Cell cut : std::span(cuts[a], n_cuts[a])) known[a][cut] = 0;
    cuts_[a].assign(cuts[a], cuts[a] + n_admitted[a]);
    std::ranges::sort(cuts_[a]);
  }
  grid_.lay_out(cuts_, ends_);
  return end;
}

// Fills the table with the patch that starts at corner `first`, and returns where it ends.
std::size_t Patchwork::tabulate(const Corners& corners, std::size_t first) {
  std::size_t last = 0;
  corners.with_shape([&](auto order, auto n_scores) {
    const Cell* const cells = corners.cells(0);
    const Fixed* const weights = corners.weights(0);
    last = lay_out(order, first, corners.size(),
                   [=](std::size_t i) { return std::array{cells + i * order}; });
    const std::size_t size = grid_.size();
    table_.assign((size + 1) * n_scores, 0);
    for (std::size_t i = first, end = last; i < end; ++i) {
      std::size_t place = 0;
      for (std::size_t a = 0; a < order; ++a) {
        place += grid_.offset(a, rankings_[a](cells[i * order + a]));
      }
      Fixed* const entry = &table_[std::min(place, size) * n_scores];
      for (std::size_t v = 0; v < n_scores; ++v) entry[v] += weights[i * n_scores + v];
    }
  });
  grid_.accumulate(table_.data(), corners.n_scores);
  return last;
}

void Patchwork::weigh(const BoxSums& trees, std::size_t tree, std::span<const std::uint32_t> boxes,
                      Matrix<double> shares) {
  const auto edges_of = [&, start = trees.first(tree)](std::size_t i) {
    return std::array{trees.lower[start + boxes[i]], trees.upper[start + boxes[i]]};
  };
  const std::size_t order = cuts_.size();
  std::size_t n_points = 1;
  for (std::size_t a = 0; a < order; ++a) n_points *= 3;
  std::vector<std::size_t> places(n_points);
  std::vector<Fixed> inside(n_points);
  for (std::size_t first = 0; first < boxes.size();) {
    const std::size_t end = lay_out(order, first, boxes.size(), edges_of);

    // The table is mirrored, so that its running sums are the mass at or above a place. Its
    // first entry stays 0, for the places beyond the grid.
    const std::size_t size = grid_.size();
    table_.assign(size + 1, 0);
    Fixed* const origin = &table_[size];
    const auto enter_rows = [&](auto mass_of) {
      grid_.for_rows(ranks_, n_rows_, [=](std::size_t row, std::size_t place) {
        *(origin - place) += mass_of(row);
      });
    };
    masses_.empty() ? enter_rows([](std::size_t) { return 1; })
                    : enter_rows([masses = masses_](std::size_t row) { return masses[row]; });
    grid_.accumulate(&table_[1], 1);
    const double per_mass = 1 / static_cast<double>(*origin);

    for (; first < end; ++first) {
      // On each axis a point is at 0, at the lower or at the upper edge; the first runs fastest.
      places[0] = 0;
      for (std::size_t a = 0, n = 1; a < order; ++a, n *= 3) {
        const std::size_t lower = grid_.offset(a, rankings_[a](edges_of(first)[0][a]));
        const std::size_t upper = grid_.offset(a, rankings_[a](edges_of(first)[1][a]));
        for (std::size_t i = 0; i < n; ++i) {
          places[n + i] = places[i] + lower;
          places[2 * n + i] = places[i] + upper;
        }
      }
      for (std::size_t i = 0; i < n_points; ++i) inside[i] = *(origin - std::min(places[i], size));
      // Axis by axis, "lower" less "upper" leaves the two cases: any value, and inside the box.
      for (std::size_t done = 1, rest = n_points / 3; rest > 0; done *= 2, rest /= 3) {
        for (std::size_t block = 0; block < rest; ++block) {
          const Fixed* const from = &inside[3 * done * block];
          Fixed* const to = &inside[2 * done * block];
          for (std::size_t i = 0; i < done; ++i) to[i] = from[i];
          for (std::size_t i = 0; i < done; ++i) to[done + i] = from[done + i] - from[2 * done + i];
        }
      }
      for (std::size_t subset = 0; subset < std::size_t{1} << order; ++subset) {
        shares[boxes[first]][subset] =
            static_cast<double>(static_cast<std::int64_t>(inside[subset])) * per_mass;
      }
    }
  }
}

}  // namespace rpf
