// Finds a good split of a leaf among a few random ones.
#pragma once

#include "forest/engine.hpp"
#include "grow/fast/allowance.hpp"
#include "grow/fast/leaf.hpp"
#include "grow/fast/loss.hpp"
#include "grow/fast/monotone.hpp"
#include "grow/fast/tally.hpp"
#include "random/stream.hpp"

namespace rpf::fast {

struct Proposal {
  double gain = 0;  // 0 if there is no split
  int predictor = 0;
  Rank cut = 0;
  std::vector<double> steps;  // the lower half's, then the upper half's
};

class Search {
 public:
  // All arguments must outlive the search.
  Search(const Problem& problem, const Table& table, const Loss& loss, const Jumps& jumps,
         const Allowance& allowance, Stream& stream);

  // Returns the gain of the best split tried, and puts that split into `best` if it is better.
  double improve(Proposal& best, const Leaf& leaf, std::span<const Split> earlier);

  // Likewise for a split on one predictor, on the way to a tree.
  void plant(Proposal& best, const Leaf& leaf, int k, bool is_last);

 private:
  void choose_predictors(const Tree& tree, std::span<const Split> earlier);
  void draw_cuts(const Leaf& leaf);
  void obey_limits(const Leaf& leaf);
  double choose(Proposal& best, const Leaf& leaf, double discount);

  // Both fill `gains_`, and return the gain of one step of the whole leaf.
  double score_freely();
  double score_monotone(const Leaf& leaf);

  double step_for(double gradient, double mass) const;
  void write_steps(const Leaf& leaf, std::size_t probe, std::size_t cut, double* steps) const;
  bool has_enough_rows(const Leaf& leaf, int k, Rank cut) const;

  const Problem& problem_;
  const Lines lines_;
  const Loss& loss_;
  const Jumps& jumps_;
  const Allowance& allowance_;
  Stream& stream_;
  const bool is_monotone_;
  const std::size_t n_probes_;
  Tally tally_;
  std::vector<Probe> probes_;
  std::vector<double> gains_;
  std::vector<std::array<Room, 2>> rooms_;  // by the leaf's predictor: its lower and upper edge's
};

}  // namespace rpf::fast
