#include "components/patchwork.hpp"

#include <algorithm>

namespace rpf {
namespace {

// Balances the two passes of a patch, as long as its grid stays in the processor's cache.
std::size_t room_for(std::size_t n_rows) { return std::clamp<std::size_t>(n_rows, 1024, 1 << 16); }

constexpr std::size_t kUnlimited = ~std::size_t{0};

}  // namespace

Patchwork::Patchwork(const Axes& axes, const PredictorSet& set, Workers& workers)
    : n_rows_(axes.n_rows()),
      masses_(axes.masses),
      workers_(workers),
      cuts_(set.size()),
      n_admitted_(set.size()) {
  for (const int k : set) {
    axes_.push_back(&axes[k]);
    ranks_.push_back(axes[k].ranks.data());
    ends_.push_back(axes[k].n_ranks);
    known_.emplace_back(axes[k].n_ranks + 1).back() = 1;
  }
}

void Patchwork::begin_patch() {
  workers_.check();
  for (std::size_t a = 0; a < cuts_.size(); ++a) {
    cuts_[a].assign(1, 0);
    known_[a][0] = 1;
    n_admitted_[a] = 1;
  }
}

// Adds the cuts of a box or corner to the patch, unless the grid would then exceed `room`.
inline bool Patchwork::admit(const Cell* lower, const Cell* upper, std::size_t room) {
  bool grown = false;
  for (const Cell* edge : {lower, upper}) {
    for (std::size_t a = 0; edge && a < cuts_.size(); ++a) {
      const Cell cut = rank(a, edge[a]);
      if (known_[a][cut]) continue;
      known_[a][cut] = 1;
      cuts_[a].push_back(cut);
      grown = true;
    }
  }
  if (!grown) return true;
  std::size_t size = 1;
  for (const auto& cuts : cuts_) size *= cuts.size();
  if (size > room) return false;
  for (std::size_t a = 0; a < cuts_.size(); ++a) n_admitted_[a] = cuts_[a].size();
  return true;
}

void Patchwork::end_patch() {
  for (std::size_t a = 0; a < cuts_.size(); ++a) {
    for (const Cell cut : cuts_[a]) known_[a][cut] = 0;
    cuts_[a].resize(n_admitted_[a]);
    std::ranges::sort(cuts_[a]);
  }
  grid_.lay_out(cuts_, ends_);
}

// Fills the table with the patch that starts at corner `first`, and returns where it ends.
std::size_t Patchwork::tabulate(const Corners& corners, std::size_t first) {
  begin_patch();
  admit(corners.cells(first), nullptr, kUnlimited);
  const std::size_t room = room_for(n_rows_), n_scores = corners.n_scores;
  std::size_t last = first + 1;
  while (last < corners.size() && admit(corners.cells(last), nullptr, room)) ++last;
  end_patch();

  table_.assign((grid_.size() + 1) * n_scores, 0);
  for (std::size_t i = first; i < last; ++i) {
    std::size_t place = 0;
    for (std::size_t a = 0; a < corners.order; ++a) {
      place += grid_.offset(a, rank(a, corners.cells(i)[a]));
    }
    Fixed* const entry = &table_[std::min(place, grid_.size()) * n_scores];
    for (std::size_t v = 0; v < n_scores; ++v) entry[v] += corners.weights(i)[v];
  }
  grid_.accumulate(table_.data(), n_scores);
  return last;
}

void Patchwork::weigh(const BoxSums& trees, std::size_t first, std::size_t last, double* shares) {
  const std::size_t order = cuts_.size();
  std::size_t n_points = 1;
  for (std::size_t a = 0; a < order; ++a) n_points *= 3;
  std::vector<std::size_t> places(n_points);
  std::vector<Fixed> inside(n_points);
  while (first < last) {
    begin_patch();
    admit(trees.lower[first], trees.upper[first], kUnlimited);
    std::size_t end = first + 1;
    while (end < last && admit(trees.lower[end], trees.upper[end], room_for(n_rows_))) ++end;
    end_patch();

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
        const std::size_t lower = grid_.offset(a, rank(a, trees.lower[first][a]));
        const std::size_t upper = grid_.offset(a, rank(a, trees.upper[first][a]));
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
        *shares++ = static_cast<double>(static_cast<std::int64_t>(inside[subset])) * per_mass;
      }
    }
  }
}

}  // namespace rpf
