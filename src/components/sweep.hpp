// Evaluates a sum over two finely cut predictors, in each of a few panels of the others.
#pragma once

#include "components/grid.hpp"
#include "components/index.hpp"

namespace rpf {

// Rows and corners are visited together in their order along the first of the two predictors. A
// shallow tree holds the sum of the corners passed so far, as a function of the second.
class Sweep : public Index {
 public:
  using Cuts = std::vector<std::vector<Cell>>;

  static bool suits(const Cuts& cuts);

  Sweep(const Corners& corners, const PredictorSet& set, const Cuts& cuts,
        std::span<const Cell> ends);

  void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const override;

 private:
  // A corner's or a row's cell on the second predictor, above the bits of its panel.
  using Spot = std::uint32_t;

  std::vector<Spot> spots_of(const Axes& rows) const;
  std::size_t snapshot_size() const;
  void take_snapshots() const;
  Fixed scan(Cell along, Spot spot, std::size_t score) const;
  template <std::size_t kLevels, bool kSpreads>
  void sweep(const Axes& rows, const std::vector<Spot>& spots, std::size_t score,
             Fixed* scores) const;

  std::size_t n_scores_;
  int along_, across_;
  PredictorSet panel_predictors_;
  Grid panels_;
  std::vector<std::uint32_t> panels_below_;  // for each panel, a mask of those at or below it
  std::vector<std::uint32_t> panels_above_;  // and of those at or above it
  std::vector<Cell> rank_across_;            // by cell, among this sum's own cuts
  std::vector<std::uint32_t> passed_;        // by cell along: the corners at or below it
  std::vector<Spot> spots_;
  std::vector<Fixed> weights_;  // by score, then by corner

  // For single rows: the sum of the first corners, by rank, panel and score. Each takes in as many
  // more corners as it has ranks and panels.
  mutable std::vector<Fixed> snapshots_;
  mutable std::once_flag snapshots_taken_;
};

}  // namespace rpf
