// The pool of a family's possible splits, and the draw of each round's candidates from it. An
// entry's *age* is how often it has been drawn since it last won, and its weight decays with its
// age.
#pragma once

#include <optional>
#include <vector>

#include "grow/exact/fast_draw.hpp"
#include "grow/exact/settings.hpp"
#include "random/selection.hpp"

namespace rpf {

class Pool {
 public:
  // What replaying a family's splits cannot bring back.
  struct Saved {
    std::vector<std::uint32_t> ages;
    FastDraw::Saved draw;
  };

  explicit Pool(const Settings& settings);

  // A blocked entry has no valid threshold, and the weight 0.
  void append(bool blocked = false);
  void set_blocked(Entry entry, bool blocked);

  std::span<const Entry> draw(Stream& stream);

  // Ages the candidates of the last draw, and sets the winner's age to 0.
  void age(std::optional<Entry> winner);

  // Each entry has its age and, under the fast draw, a node of R's sums.
  std::size_t saved_bytes() const { return ages_.size() * (fast_ ? 12 : 4); }
  Saved save();
  void restore(Saved saved);

 private:
  static constexpr std::uint32_t kBlocked = 1u << 31;

  double weight(Entry entry);
  void draw_exact(std::size_t count, Stream& stream);

  const Settings& settings_;
  std::optional<FastDraw> fast_;
  std::vector<std::uint32_t> ages_;  // the top bit is `kBlocked`
  std::vector<double> weight_at_age_, weights_;
  std::vector<Entry> candidates_;
  std::vector<Keyed> keys_;
};

}  // namespace rpf
