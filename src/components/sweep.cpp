#include "components/sweep.hpp"

#include <bit>
#include <numeric>

namespace rpf {
namespace {

constexpr unsigned kPanelBits = 5;
constexpr std::uint32_t kMaxPanels = 1 << kPanelBits;
constexpr unsigned kFanBits = 4;
constexpr std::size_t kFan = 1 << kFanBits;
constexpr std::size_t kMaxLevels = 6;

// How many rows can look at a corner in the time it takes to add it to the tree.
constexpr std::size_t kScansPerUpdate = 16;
// How many rows can read a panel in the time it takes to add a corner to one.
constexpr std::size_t kRowsPerSpread = 2;

RPF_INLINE void for_bits(std::uint32_t mask, const auto& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<std::size_t>(std::countr_zero(mask)));
}

std::vector<std::size_t> finest_first(const Sweep::Cuts& cuts) {
  std::vector<std::size_t> axes(cuts.size());
  std::iota(axes.begin(), axes.end(), std::size_t{0});
  std::ranges::stable_sort(axes, std::greater{}, [&](std::size_t a) { return cuts[a].size(); });
  return axes;
}

}  // namespace

bool Sweep::suits(const Cuts& cuts) {
  const auto axes = finest_first(cuts);
  double n_panels = 1;
  for (std::size_t i = 2; i < axes.size(); ++i) {
    n_panels *= static_cast<double>(cuts[axes[i]].size());
  }
  return n_panels <= kMaxPanels && cuts[axes[1]].size() <= 1 << kFanBits * kMaxLevels;
}

Sweep::Sweep(const Corners& corners, const PredictorSet& set, const Cuts& cuts,
             std::span<const Cell> ends)
    : n_scores_(corners.n_scores) {
  const auto axes = finest_first(cuts);
  const std::size_t along = axes[0], across = axes[1];
  along_ = set[along];
  across_ = set[across];

  Cuts panel_cuts;
  std::vector<Cell> panel_ends;
  for (std::size_t i = 2; i < axes.size(); ++i) {
    panel_predictors_.push_back(set[axes[i]]);
    panel_cuts.push_back(cuts[axes[i]]);
    panel_ends.push_back(ends[axes[i]]);
  }
  panels_.lay_out(panel_cuts, panel_ends);
  for (std::size_t panel = 0; panel < panels_.size(); ++panel) panels_below_.push_back(1u << panel);
  panels_.accumulate(panels_below_.data(), 1);
  panels_above_.resize(panels_.size());
  for (std::size_t upper = 0; upper < panels_.size(); ++upper) {
    for_bits(panels_below_[upper], [&](std::size_t lower) { panels_above_[lower] |= 1u << upper; });
  }

  rank_across_.resize(ends[across]);
  for (const Cell cut : cuts[across]) rank_across_[cut] = cut > 0;
  std::partial_sum(rank_across_.begin(), rank_across_.end(), rank_across_.begin());

  passed_.resize(ends[along]);
  for (std::size_t i = 0; i < corners.size(); ++i) ++passed_[corners.cells(i)[along]];
  std::exclusive_scan(passed_.begin(), passed_.end(), passed_.begin(), 0u);
  spots_.resize(corners.size());
  weights_.resize(corners.size() * n_scores_);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Cell* const cells = corners.cells(i);
    const std::size_t place = passed_[cells[along]]++;
    std::size_t spot = static_cast<std::size_t>(rank_across_[cells[across]]) << kPanelBits;
    for (std::size_t j = 2; j < axes.size(); ++j) spot += panels_.offset(j - 2, cells[axes[j]]);
    spots_[place] = static_cast<Spot>(spot);
    for (std::size_t v = 0; v < n_scores_; ++v) {
      weights_[v * corners.size() + place] = corners.weights(i)[v];
    }
  }
}

std::vector<Sweep::Spot> Sweep::spots_of(const Axes& rows) const {
  std::vector<const Cell*> columns;
  for (const int k : panel_predictors_) columns.push_back(rows.cells[k]);
  std::vector<Spot> spots(rows.n_rows());
  panels_.for_rows(columns, rows.n_rows(),
                   [&, cells = rows.cells[across_]](std::size_t row, std::size_t panel) {
                     spots[row] = static_cast<Spot>(rank_across_[cells[row]] << kPanelBits | panel);
                   });
  return spots;
}

std::size_t Sweep::snapshot_size() const { return (rank_across_.back() + 1) * panels_.size(); }

void Sweep::take_snapshots() const {
  const std::size_t size = snapshot_size(), n_panels = panels_.size();
  std::vector<Fixed> passed(size * n_scores_);
  snapshots_.reserve(spots_.size() / size * passed.size());
  for (std::size_t corner = 0; corner < spots_.size() / size * size;) {
    for (const std::size_t end = corner + size; corner < end; ++corner) {
      const std::size_t place =
          (spots_[corner] >> kPanelBits) * n_panels + spots_[corner] % kMaxPanels;
      for (std::size_t v = 0; v < n_scores_; ++v) {
        passed[place * n_scores_ + v] += weights_[v * spots_.size() + corner];
      }
    }
    const std::size_t line = n_panels * n_scores_;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      snapshots_.push_back(passed[i] + (i < line ? 0 : snapshots_[snapshots_.size() - line]));
    }
  }
}

// The last snapshot before the row, and the corners since then one by one.
Fixed Sweep::scan(Cell along, Spot spot, std::size_t score) const {
  const std::size_t size = snapshot_size(), n_taken = passed_[along] / size;
  const std::uint32_t panels = panels_below_[spot % kMaxPanels];
  Fixed before = 0;
  for (std::size_t panel = 0; n_taken > 0 && panel < panels_.size(); ++panel) {
    const std::size_t place = (n_taken - 1) * size + (spot >> kPanelBits) * panels_.size() + panel;
    if (panels >> panel & 1) before += snapshots_[place * n_scores_ + score];
  }
  const Spot highest = spot | (kMaxPanels - 1);
  const Fixed* const weights = weights_.data() + score * spots_.size();
  return before + vectorised([=, spots = spots_.data(), end = passed_[along]] {
           Fixed sum = 0;
           for (std::size_t i = n_taken * size; i < end; ++i) {
             const std::uint32_t holds =
                 (spots[i] <= highest) & (panels >> (spots[i] % kMaxPanels));
             sum += weights[i] & (0 - Fixed{holds});
           }
           return sum;
         });
}

// Each panel has a tree, in which the value at a rank is the sum of one entry a level. A corner
// raises the entries from its own on: in one node a level, with vector instructions.
//
// A corner counts in all panels at or above its own. Either each row reads all panels at or below
// its own, or, with `kSpreads`, each corner is added to all that it counts in.
template <std::size_t kLevels, bool kSpreads>
void Sweep::sweep(const Axes& rows, const std::vector<Spot>& spots, std::size_t score,
                  Fixed* scores) const {
  std::array<std::size_t, kLevels> starts;
  std::size_t size = 0;
  for (std::size_t level = 0; level < kLevels; ++level) {
    starts[level] = size;
    size += ((rank_across_.back() >> kFanBits * level) | (kFan - 1)) + 1;
  }
  std::vector<Fixed> memory(size * panels_.size() + 8);
  // Aligned nodes keep each vector within one cache line.
  Fixed* const trees = memory.data() + (0 - std::bit_cast<std::uintptr_t>(memory.data()) / 8) % 8;
  const Fixed* const weights = weights_.data() + score * spots_.size();
  const Cell* const along = rows.cells[along_];
  const std::span<const Row> sorted = rows.sorted(along_);

  vectorised([=, corner_spots = spots_.data(), row_spots = spots.data(), passed = passed_.data(),
              below = panels_below_.data(), above = panels_above_.data(), n_scores = n_scores_] {
    std::size_t corner = 0;
    const auto add_corner = [&](std::size_t panel) {
      for (std::size_t level = 0; level < kLevels; ++level) {
        const std::size_t entry = corner_spots[corner] >> (kPanelBits + kFanBits * level);
        add_from_lane<kFan>(trees + panel * size + starts[level] + entry / kFan * kFan,
                            entry % kFan + (level > 0), weights[corner]);
      }
    };
    for (const Row row : sorted) {
      for (const std::size_t end = passed[along[row]]; corner < end; ++corner) {
        const std::size_t panel = corner_spots[corner] % kMaxPanels;
        kSpreads ? for_bits(above[panel], add_corner) : add_corner(panel);
      }
      const Spot spot = row_spots[row];
      Fixed sum = 0;
      const auto read = [&](std::size_t panel) {
        for (std::size_t level = 0; level < kLevels; ++level) {
          sum += trees[panel * size + starts[level] + (spot >> (kPanelBits + kFanBits * level))];
        }
      };
      kSpreads ? read(spot % kMaxPanels) : for_bits(below[spot % kMaxPanels], read);
      scores[row * n_scores + score] += sum;
    }
  });
}

void Sweep::evaluate(const Axes& rows, Fixed* scores, Workers& workers) const {
  const std::vector<Spot> spots = spots_of(rows);
  const auto bits = static_cast<unsigned>(std::bit_width(static_cast<Spot>(rank_across_.back())));
  const std::size_t few_rows = kScansPerUpdate * (1 + spots_.size() / snapshot_size());
  for (std::size_t v = 0; v < n_scores_; ++v) {
    workers.check();
    if (rows.n_rows() <= few_rows) {
      std::call_once(snapshots_taken_, [&] { take_snapshots(); });
      for (std::size_t row = 0; row < rows.n_rows(); ++row) {
        scores[row * n_scores_ + v] += scan(rows.cells[along_][row], spots[row], v);
      }
      continue;
    }
    const auto with_levels = [&]<std::size_t kLevels>(std::index_sequence<kLevels>) {
      rows.n_rows() > kRowsPerSpread* spots_.size() ? sweep<kLevels, true>(rows, spots, v, scores)
                                                    : sweep<kLevels, false>(rows, spots, v, scores);
    };
    if (bits <= 2 * kFanBits) {
      with_levels(std::index_sequence<2>());
    } else if (bits <= 3 * kFanBits) {
      with_levels(std::index_sequence<3>());
    } else if (bits <= 4 * kFanBits) {
      with_levels(std::index_sequence<4>());
    } else {
      with_levels(std::index_sequence<kMaxLevels>());
    }
  }
}

}  // namespace rpf
