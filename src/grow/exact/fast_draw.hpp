// R's default draw of candidates: one weighted pick after another, without replacement.
#pragma once

#include <optional>
#include <span>

#include "grow/exact/fenwick.hpp"
#include "grow/exact/prefix_tree.hpp"
#include "random/stream.hpp"

namespace rpf {

// A place in the pool. What it stands for is up to the split structure.
using Entry = std::uint32_t;

// R's picks are defined by the rounded sums of a Fenwick tree, which are slow to search. Exact sums
// of the weights in fixed point pick the same entry, unless the random target lies very close to
// the boundary between two. So the exact sums decide, and the updates of the Fenwick tree are
// deferred until such a close call. Those are common only where nearly all weights are 0 or tiny.
class FastDraw {
 public:
  // R's sums, which replaying a family's splits cannot bring back.
  struct Saved {
    Fenwick sums;
    std::size_t n_sets = 0;
    std::uint64_t largest_total = 0;
  };

  void append(double weight);
  void set(Entry entry, double weight);

  // Picks up to `count` entries. `reweigh` must follow, to give the same entries their new weights.
  void draw(std::size_t count, Stream& stream, std::vector<Entry>& picked);
  void reweigh(std::span<const Entry> picked, std::span<const double> weights);

  Saved save();
  void restore(Saved saved, const std::vector<double>& weights);

 private:
  struct Update {
    static constexpr Entry kAppend = ~Entry{0};

    Entry entry;
    double amount;
  };

  // `set_rounded` sets a weight in R's sums, by deferring the update, and `set_exact` in ours.
  void defer(Entry entry, double amount);
  void set_rounded(Entry entry, double weight);
  void set_exact(Entry entry, double weight);
  void rebuild();
  const Fenwick& rounded_sums();
  std::uint64_t margin(std::size_t count) const;
  std::optional<Entry> pick_as_r(std::optional<double> share, Stream& stream);

  std::vector<double> weights_, picked_weights_;
  PrefixTree exact_;
  Fenwick rounded_;
  std::vector<double> rebuilt_from_;  // if not empty, what `rounded_` must first be rebuilt from
  std::vector<Update> updates_;
  std::size_t n_updates_ = 0;
  std::size_t n_sets_ = 0;           // since the last rebuild
  std::uint64_t round_total_ = 0;    // at this round's start
  std::uint64_t largest_total_ = 0;  // of the rounds since the last rebuild, its own included
};

}  // namespace rpf
