// Rules out most of a round's trials under squared error, from rough sums of the residuals.
#pragma once

#include "grow/exact/sides.hpp"

namespace rpf {

// R's sums add one residual at a time, each waiting for the last. Residuals rounded to 16 bits add
// up in any order and stay in the cache, and their sums bound each score closely enough that only
// the winner and its near-ties are left to be scored exactly.
class Screen {
 public:
  Screen(const Problem& problem, std::span<const double> residuals, const Sides& sides);

  // To be called when residuals have changed: those of all rows in the bag, or of some.
  void reset(const Bag& bag);
  void update(Rows rows);

  void drop_losers(Trials& trials);

 private:
  // A threshold's rough sums and its numbers of rows.
  struct RoughSums {
    float lower, upper;
    std::int32_t below, size;
  };

  void rescale();
  RPF_INLINE void add_up(const Trial& trial, const Threshold* thresholds);

  const std::span<const double> residuals_;
  const Sides& sides_;
  Bag bag_;
  // The residuals times `scale_`, rounded. The second has them times the rows' counts too, for
  // orders that list each row once. Each is empty if no order needs it.
  std::vector<std::int16_t> rough_, rough_with_repeats_;
  double scale_ = 1;
  std::size_t n_updated_ = 0, n_updates_due_ = 0;  // rows updated since, and between, rescalings
  std::vector<RoughSums> sums_;
  std::vector<std::int32_t> best_possible_;  // the bits of a float: a bound on a gain's square root
  std::vector<std::int64_t> lower_;
};

}  // namespace rpf
