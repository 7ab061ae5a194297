#include "grow/exact/fast_draw.hpp"

#include <utility>

namespace rpf {
namespace {

// A weight is at most 1, so the sums of this many entries fit 62 bits.
constexpr double kUnitsPerWeight = 0x1p40;
constexpr std::size_t kMaxEntries = std::size_t{1} << 22;

std::uint64_t truncated(double value) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

// After this many changes of a weight, R recomputes its sums to shed their rounding errors.
std::size_t sets_between_rebuilds(std::size_t n_entries) { return 4 * n_entries + 1024; }

}  // namespace

inline void FastDraw::defer(Entry entry, double amount) {
  if (n_updates_ == updates_.size()) [[unlikely]] {
    updates_.resize(2 * n_updates_ + 1024);
  }
  updates_[n_updates_++] = {entry, amount};
}

inline void FastDraw::set_rounded(Entry entry, double weight) {
  defer(entry, weight - std::exchange(weights_[entry], weight));
  if (++n_sets_ > sets_between_rebuilds(weights_.size())) [[unlikely]] {
    rebuild();
  }
}

inline void FastDraw::set_exact(Entry entry, double weight) {
  exact_.add(entry, truncated(weight * kUnitsPerWeight) - exact_.weight(entry));
}

void FastDraw::append(double weight) {
  weights_.push_back(weight);
  defer(Update::kAppend, weight);
  vectorised([&] { exact_.append(truncated(weight * kUnitsPerWeight)); });
}

void FastDraw::set(Entry entry, double weight) {
  set_rounded(entry, weight);
  set_exact(entry, weight);
}

RPF_NOINLINE void FastDraw::rebuild() {
  rebuilt_from_ = weights_;
  n_updates_ = n_sets_ = 0;
  largest_total_ = round_total_;
}

// Carries out the deferred rebuild and updates.
const Fenwick& FastDraw::rounded_sums() {
  if (!rebuilt_from_.empty()) rounded_.rebuild(rebuilt_from_);
  rebuilt_from_.clear();
  for (const auto& [entry, amount] : std::span(updates_).first(std::exchange(n_updates_, 0))) {
    entry == Update::kAppend ? rounded_.append(amount) : rounded_.add(entry, amount);
  }
  return rounded_;
}

// A bound, in fixed-point units, on how far the distance between a target and a running sum can
// differ from R's during `count` picks. There are two errors, each in both the target and the sum:
// - Here each weight is truncated, by up to a unit.
// - R's sums round once for each change of a weight since the last rebuild, once for each entry,
//   and a few times in the search. A change also rounds its difference. Each rounding is relative
//   to a node, and no node exceeds the largest total of a round by more than the winner's weight.
std::uint64_t FastDraw::margin(std::size_t count) const {
  if (weights_.size() > kMaxEntries) return ~std::uint64_t{0};
  const auto n = static_cast<double>(weights_.size());
  const double roundings = static_cast<double>(n_sets_ + count) + n + 128;
  const double largest = static_cast<double>(largest_total_) + 4 * kUnitsPerWeight;
  return truncated(2 * (n + roundings * largest * 0x1p-53) + 2048);
}

// R's own pick. Rounding can lead it to an entry of weight 0, and it then tries once more with
// rebuilt sums. `share` is the first try's random share of the total, if that has been drawn
// already.
RPF_NOINLINE std::optional<Entry> FastDraw::pick_as_r(std::optional<double> share, Stream& stream) {
  if (!(rounded_sums().total() > 0)) rebuild();
  for (int attempt = 0; attempt < 2; ++attempt, share.reset()) {
    const double total = rounded_sums().total();
    if (!(total > 0)) return std::nullopt;
    const std::size_t entry = rounded_.find((share ? *share : 1 - stream.uniform()) * total);
    if (entry < weights_.size() && weights_[entry] > 0) return static_cast<Entry>(entry);
    rebuild();
  }
  for (std::size_t entry = weights_.size(); entry-- > 0;) {
    if (weights_[entry] > 0) return static_cast<Entry>(entry);
  }
  return std::nullopt;
}

void FastDraw::draw(std::size_t count, Stream& stream, std::vector<Entry>& picked) {
  picked.resize(count);
  picked_weights_.resize(count);
  round_total_ = exact_.total();
  largest_total_ = std::max(largest_total_, round_total_);
  const std::uint64_t unsure = margin(count);
  std::size_t n_picked = 0;
  vectorised([&] {
    for (; n_picked < count; ++n_picked) {
      std::optional<double> share;
      PrefixTree::Found found{};
      if (exact_.total() > unsure) [[likely]] {
        share = 1 - stream.uniform();
        // Without its low bits the total converts exactly, so no target exceeds it.
        const auto total =
            static_cast<double>(static_cast<std::int64_t>(exact_.total() & ~1023ull));
        found = exact_.find(truncated(*share * total));
      }
      if (found.into <= unsure || found.weight - found.into <= unsure) [[unlikely]] {
        const std::optional<Entry> entry = pick_as_r(share, stream);
        if (!entry) break;
        found = {*entry, 0, exact_.weight(*entry)};
      }
      exact_.add(found.item, 0 - found.weight);
      picked[n_picked] = static_cast<Entry>(found.item);
      picked_weights_[n_picked] = weights_[found.item];
      set_rounded(picked[n_picked], 0);
    }
  });
  picked.resize(n_picked);
  // R restores the picked weights before it lowers them, which affects its rounding. The exact sums
  // skip that step, and get the new weights in `reweigh`.
  for (std::size_t i = 0; i < n_picked; ++i) set_rounded(picked[i], picked_weights_[i]);
}

void FastDraw::reweigh(std::span<const Entry> picked, std::span<const double> weights) {
  vectorised([&] {
    for (std::size_t i = 0; i < picked.size(); ++i) set(picked[i], weights[i]);
  });
}

FastDraw::Saved FastDraw::save() { return {rounded_sums(), n_sets_, largest_total_}; }

void FastDraw::restore(Saved saved, const std::vector<double>& weights) {
  weights_ = weights;
  for (Entry entry = 0; entry < weights.size(); ++entry) set_exact(entry, weights[entry]);
  rounded_ = std::move(saved.sums);
  rebuilt_from_.clear();
  n_updates_ = 0;
  n_sets_ = saved.n_sets;
  largest_total_ = saved.largest_total;
}

}  // namespace rpf
