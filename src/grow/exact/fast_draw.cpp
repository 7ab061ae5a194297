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

std::size_t sets_between_rebuilds(std::size_t n_entries) { return 4 * n_entries + 1024; }

}  // namespace

inline void FastDraw::note(Entry entry, double amount) {
  if (n_updates_ == updates_.size()) [[unlikely]] {
    updates_.resize(2 * n_updates_ + 1024);
  }
  updates_[n_updates_++] = {entry, amount};
}

inline void FastDraw::note_weight(Entry entry, double weight) {
  note(entry, weight - std::exchange(weights_[entry], weight));
  if (++n_sets_ > sets_between_rebuilds(weights_.size())) [[unlikely]] {
    rebuild();
  }
}

inline void FastDraw::hold(Entry entry, double weight) {
  exact_.add(entry, truncated(weight * kUnitsPerWeight) - exact_.weight(entry));
}

void FastDraw::append(double weight) {
  weights_.push_back(weight);
  note(Update::kAppend, weight);
  vectorised([&] { exact_.append(truncated(weight * kUnitsPerWeight)); });
}

void FastDraw::set(Entry entry, double weight) {
  note_weight(entry, weight);
  hold(entry, weight);
}

RPF_NOINLINE void FastDraw::rebuild() {
  rebuilt_from_ = weights_;
  n_updates_ = n_sets_ = 0;
  largest_total_ = round_total_;
}

const Fenwick& FastDraw::rounded_sums() {
  if (!rebuilt_from_.empty()) rounded_.rebuild(rebuilt_from_);
  rebuilt_from_.clear();
  for (const auto& [entry, amount] : std::span(updates_).first(std::exchange(n_updates_, 0))) {
    entry == Update::kAppend ? rounded_.append(amount) : rounded_.add(entry, amount);
  }
  return rounded_;
}

// How far the gap between a target and a running sum can be from R's, in units, during `count`
// picks. In both sums each weight is truncated by up to a unit. Each of R's has rounded once for
// each set since the last rebuild, once for each entry, and a few times in the search, in nodes
// that exceed no round's total by more than the winner's weight. A set also rounds its difference.
std::uint64_t FastDraw::margin(std::size_t count) const {
  if (weights_.size() > kMaxEntries) return ~std::uint64_t{0};
  const auto n = static_cast<double>(weights_.size());
  const double roundings = static_cast<double>(n_sets_ + count) + n + 128;
  const double largest = static_cast<double>(largest_total_) + 4 * kUnitsPerWeight;
  return truncated(2 * (n + roundings * largest * 0x1p-53) + 2048);
}

// Rounding can lead to an entry without weight; fresh sums then get a second try. `share` is the
// first try's random share of the total, if it has been drawn.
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
      note_weight(picked[n_picked], 0);
    }
  });
  picked.resize(n_picked);
  // R sets the weights back before it ages them. The exact sums can wait for `reweigh`.
  for (std::size_t i = 0; i < n_picked; ++i) note_weight(picked[i], picked_weights_[i]);
}

void FastDraw::reweigh(std::span<const Entry> picked, std::span<const double> weights) {
  vectorised([&] {
    for (std::size_t i = 0; i < picked.size(); ++i) set(picked[i], weights[i]);
  });
}

FastDraw::Saved FastDraw::save() { return {rounded_sums(), n_sets_, largest_total_}; }

void FastDraw::restore(Saved saved, const std::vector<double>& weights) {
  weights_ = weights;
  for (Entry entry = 0; entry < weights.size(); ++entry) hold(entry, weights[entry]);
  rounded_ = std::move(saved.sums);
  rebuilt_from_.clear();
  n_updates_ = 0;
  n_sets_ = saved.n_sets;
  largest_total_ = saved.largest_total;
}

}  // namespace rpf
