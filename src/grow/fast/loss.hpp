// What the growth needs of a loss: each row's gradient and Hessian, kept up to date.
#pragma once

#include <memory>

#include "grow/fast/table.hpp"

namespace rpf::fast {

class Loss {
 public:
  virtual ~Loss() = default;

  // Fits the constant, and writes the terms of the table's sample. Only that sample's outcomes
  // are read, here or later.
  virtual void start(const Table& table, const Observations& observations) = 0;

  // Deals rows of the sample, and adds to their scores the lower or the upper half of `steps`.
  virtual void step(Lines lines, std::span<const Row> rows, Division& division,
                    const double* steps) const = 0;

  std::size_t width = 1;    // of a row's gradients, and of its Hessians: the scores, then zeros
  std::size_t n_terms = 2;  // of a row in all
  double largest_step = 2;

  // From `start`.
  std::vector<double> constant;
  double unit = 1;     // what a step of 1 is on the scale of the scores
  double penalty = 0;  // added to a side's Hessian
};

std::unique_ptr<Loss> loss_of(const Settings& settings);

}  // namespace rpf::fast
