// The ages and weights of a family's entries, and the draw of each round's candidates.
#pragma once

#include <optional>
#include <vector>

#include "grow/settings.hpp"
#include "grow/weight_tree.hpp"
#include "random/selection.hpp"
#include "random/stream.hpp"

namespace rpf {

// A place in the pool. What it stands for is up to the split structure.
using Entry = std::uint32_t;

class Pool {
 public:
  // What replaying a family's splits cannot bring back.
  struct Saved {
    std::vector<std::uint32_t> ages;
    std::vector<double> nodes;
    std::size_t n_sets = 0;
  };

  explicit Pool(const Settings& settings);

  // A blocked entry weighs nothing.
  void append(bool blocked = false);
  void set_blocked(Entry entry, bool blocked);

  std::span<const Entry> draw(Stream& stream);

  // Ends the round that the last draw began.
  void age(std::optional<Entry> winner);

  Saved save() const;
  void restore(Saved saved);

 private:
  double due_weight(Entry entry);
  void set_weight(Entry entry, double weight);
  void rebuild();
  std::optional<Entry> pick(Stream& stream);
  void draw_fast(std::size_t count, Stream& stream);
  void draw_exact(std::size_t count, Stream& stream);

  const Settings& settings_;
  const bool fast_;
  std::vector<std::uint32_t> ages_;
  std::vector<std::uint8_t> blocked_;
  std::vector<double> weights_;
  std::vector<double> weight_at_age_;
  WeightTree tree_;
  std::size_t n_sets_ = 0;  // since the tree was last rebuilt
  std::vector<Entry> candidates_;
  std::vector<Keyed> keys_;
};

}  // namespace rpf
