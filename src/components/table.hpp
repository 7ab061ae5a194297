// A sum at every combination of its cuts, for predictors with few of them.
#pragma once

#include "components/grid.hpp"
#include "components/index.hpp"

namespace rpf {

class Table : public Index {
 public:
  Table(const Corners& corners, const PredictorSet& set, const std::vector<std::vector<Cell>>& cuts,
        std::span<const Cell> ends);

  const Table* as_table() const override { return this; }
  void evaluate(const Axes& rows, Fixed* scores, Workers& workers) const override;

  // Adds the values of all these tables to `scores` (rows x scores). That is quicker than one after
  // the other, which would read and write all scores for each.
  static void add_all(std::span<const Table* const> tables, Cells cells, Fixed* scores,
                      Workers& workers);

 private:
  // A row above the cell `below` is this much further on in the table.
  struct Step {
    int predictor;
    Cell below;
    std::int32_t stride;
  };

  void find_entries(Cells cells, std::size_t first, std::size_t n_rows, std::int32_t* places) const;
  const Fixed* entry(Cells cells, std::size_t row) const;

  const PredictorSet set_;
  const std::size_t n_scores_;
  Grid grid_;
  std::vector<Step> steps_;  // empty if there are many
  std::vector<Fixed> table_;
};

}  // namespace rpf
