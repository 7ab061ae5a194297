// A box sum, prepared to be evaluated at any rows.
#pragma once

#include <memory>

#include "base/workers.hpp"
#include "components/axes.hpp"
#include "components/corners.hpp"

namespace rpf {

// Beyond this order a box has too many corners, and a grid too many entries, to be of use.
inline constexpr std::size_t kMaxGridOrder = 4;

class Table;

class Index {
 public:
  virtual ~Index() = default;

  virtual const Table* as_table() const { return nullptr; }

  // Adds the sum's values at the rows to `scores` (rows x scores). Safe from several threads.
  virtual void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const = 0;
};

// Both pick the structure that suits the shape of the sum. `sums` must outlive its index.
std::unique_ptr<Index> make_index(Corners corners, const PredictorSet& set,
                                  std::span<const Cell> n_cells);
std::unique_ptr<Index> make_index(const BoxSums& sums, std::size_t sum, const Scale& scale,
                                  std::span<const Cell> n_cells);

}  // namespace rpf
