// A box sum, prepared to be evaluated at any rows.
#pragma once

#include <memory>

#include "base/workers.hpp"
#include "components/axes.hpp"
#include "components/corners.hpp"

namespace rpf {

class Index {
 public:
  virtual ~Index() = default;

  // Adds the sum's values at the rows to `scores` (rows x scores). Safe from several threads.
  virtual void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const = 0;
};

// Both pick the structure that suits the shape of the sum. `sums` must outlive its index.
std::unique_ptr<Index> make_index(Corners corners, const PredictorSet& set,
                                  std::span<const Cell> n_cells);
std::unique_ptr<Index> make_index(const BoxSums& sums, std::size_t sum, const Scale& scale,
                                  std::span<const Cell> n_cells);

}  // namespace rpf
