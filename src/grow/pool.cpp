#include "grow/pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace rpf {

Pool::Pool(const Settings& settings)
    : settings_(settings),
      fast_(settings.split_structure == SplitStructure::kLeaf && !settings.exact_draw &&
            !settings.deterministic) {}

void Pool::append(bool blocked) {
  ages_.push_back(0);
  blocked_.push_back(blocked);
  weights_.push_back(blocked ? 0 : 1);
  if (fast_) tree_.append(weights_.back());
}

void Pool::set_blocked(Entry entry, bool blocked) {
  blocked_[entry] = blocked;
  set_weight(entry, due_weight(entry));
}

inline double Pool::due_weight(Entry entry) {
  while (weight_at_age_.size() <= ages_[entry]) {
    const auto age = static_cast<double>(weight_at_age_.size());
    weight_at_age_.push_back(std::exp(-settings_.split_decay_rate * age));
  }
  return blocked_[entry] ? 0 : weight_at_age_[ages_[entry]];
}

inline void Pool::set_weight(Entry entry, double weight) {
  const double difference = weight - std::exchange(weights_[entry], weight);
  if (!fast_) return;
  tree_.add(entry, difference);
  if (++n_sets_ > 4 * weights_.size() + 1024) rebuild();
}

void Pool::rebuild() {
  tree_.rebuild(weights_);
  n_sets_ = 0;
}

// Rounding in the tree can lead to an entry without weight. Fresh sums get a second try.
inline std::optional<Entry> Pool::pick(Stream& stream) {
  double total = tree_.total();
  if (!(total > 0)) {
    rebuild();
    total = tree_.total();
  }
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!(total > 0)) return std::nullopt;
    const std::size_t entry = tree_.find((1 - stream.uniform()) * total);
    if (entry < weights_.size() && weights_[entry] > 0) return static_cast<Entry>(entry);
    rebuild();
    total = tree_.total();
  }
  for (std::size_t entry = weights_.size(); entry-- > 0;) {
    if (weights_[entry] > 0) return static_cast<Entry>(entry);
  }
  return std::nullopt;
}

void Pool::draw_fast(std::size_t count, Stream& stream) {
  while (candidates_.size() < count) {
    const auto entry = pick(stream);
    if (!entry) break;
    candidates_.push_back(*entry);
    set_weight(*entry, 0);
  }
  for (const Entry entry : candidates_) set_weight(entry, due_weight(entry));
}

void Pool::draw_exact(std::size_t count, Stream& stream) {
  keys_.clear();
  for (Entry entry = 0; entry < weights_.size(); ++entry) {
    if (weights_[entry] > 0) keys_.push_back({stream.uniform(), entry});
  }
  for (Keyed& item : keys_) item.key = -std::log(item.key) / weights_[item.entry];
  if (keys_.size() > count) {
    select_smallest(keys_, count);
    keys_.resize(count);
  }
  for (const Keyed& item : keys_) candidates_.push_back(item.entry);
}

std::span<const Entry> Pool::draw(Stream& stream) {
  const auto size = static_cast<std::uint32_t>(weights_.size());
  const std::uint32_t most = std::min(settings_.max_candidates, size);
  if (settings_.deterministic) {
    candidates_.resize(most);
    std::iota(candidates_.begin(), candidates_.end(), Entry{0});
    return candidates_;
  }
  const auto share = static_cast<std::uint32_t>(std::ceil(settings_.share_candidates * size));
  const std::uint32_t count = std::min(std::max(share, 1u), most);
  candidates_.clear();
  fast_ ? draw_fast(count, stream) : draw_exact(count, stream);
  if (candidates_.empty()) {
    const bool single = settings_.split_structure == SplitStructure::kTreeThenLeaf;
    stream.partial_shuffle(0, size, single ? std::min(1u, count) : count, candidates_);
  }
  return candidates_;
}

void Pool::age(std::optional<Entry> winner) {
  for (const Entry entry : candidates_) {
    ages_[entry] = entry == winner ? 0 : ages_[entry] + 1;
    set_weight(entry, due_weight(entry));
  }
}

Pool::Saved Pool::save() const { return {ages_, tree_.nodes(), n_sets_}; }

void Pool::restore(Saved saved) {
  ages_ = std::move(saved.ages);
  for (Entry entry = 0; entry < ages_.size(); ++entry) weights_[entry] = due_weight(entry);
  tree_.assign(saved.nodes, saved.nodes.size());
  n_sets_ = saved.n_sets;
}

}  // namespace rpf
