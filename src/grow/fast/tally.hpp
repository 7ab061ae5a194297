// Adds up a leaf's gradients and Hessians below a few cuts of a few predictors.
#pragma once

#include <array>

#include "grow/fast/table.hpp"

namespace rpf::fast {

inline constexpr std::size_t kCuts = 4;

// A predictor and the cuts to try on it.
struct Probe {
  int predictor;
  std::array<Rank, kCuts> cuts;
};

class Tally {
 public:
  // `width` is the loss's.
  explicit Tally(std::size_t width) : size_(2 * width) {}

  // May reorder each probe's cuts.
  void add_up(Lines lines, std::span<const Row> rows, std::span<Probe> probes);

  // The gradients' sums and then the Hessians'. If all rows are below a cut, both are the same to
  // the bit.
  const double* below(std::size_t probe, std::size_t cut) const {
    return &sums_[(probe * (kCuts + 1) + cut) * size_];
  }
  const double* total(std::size_t probe) const { return below(probe, kCuts); }

 private:
  void add_pairs(Lines lines, Piece piece, std::span<const Probe> probes);
  void add_vectors(Lines lines, Piece piece, std::span<const Probe> probes);

  std::size_t size_;
  std::vector<double> sums_;
  std::vector<float> between_;
};

}  // namespace rpf::fast
