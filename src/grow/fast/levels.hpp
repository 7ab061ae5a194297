// The order in which a family splits the levels of a factor.
#pragma once

#include "grow/fast/loss.hpp"

namespace rpf::fast {

// Orders the ranks of predictor `k` by the gradients of the sample, and rewrites them in the table.
// Returns the place of each former rank.
std::vector<Cell> order_levels(const Problem& problem, int k, const Table& table, const Loss& loss);

}  // namespace rpf::fast
