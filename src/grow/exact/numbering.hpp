// Numbers the rows of tall data anew for each family, so that a leaf's rows lie close together.
#pragma once

#include "grow/exact/problem.hpp"

namespace rpf {

// The rows in the bag come first, and rows with similar values follow each other. A leaf's part of
// any array by row then takes fewer cache lines. Ties are broken by position in the sample, so no
// result depends on the numbers.
class Numbering {
 public:
  explicit Numbering(const Problem& source);

  // The problem in the current family's numbers.
  const Problem& problem() const { return problem_; }

  // Numbers the rows for the family with this sample, and rewrites the sample in those numbers.
  void adopt(std::span<Row> sample);

  Row original(Row row) const { return originals_.empty() ? row : originals_[row]; }

 private:
  const Problem& source_;
  Problem problem_;
  std::vector<Row> by_similarity_, originals_;
};

}  // namespace rpf
