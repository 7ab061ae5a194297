#include "grow/exact/pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace rpf {

Pool::Pool(const Settings& settings) : settings_(settings) {
  if (settings.split_structure == SplitStructure::kLeaf && !settings.exact_draw &&
      !settings.deterministic) {
    fast_.emplace();
  }
}

void Pool::append(bool blocked) {
  ages_.push_back(blocked ? kBlocked : 0);
  if (fast_) fast_->append(blocked ? 0 : 1);
}

void Pool::set_blocked(Entry entry, bool blocked) {
  ages_[entry] = (ages_[entry] & ~kBlocked) | (blocked ? kBlocked : 0);
  if (fast_) fast_->set(entry, weight(entry));
}

inline double Pool::weight(Entry entry) {
  if (ages_[entry] & kBlocked) return 0;
  while (weight_at_age_.size() <= ages_[entry]) [[unlikely]] {
    const auto age = static_cast<double>(weight_at_age_.size());
    weight_at_age_.push_back(std::exp(-settings_.split_decay_rate * age));
  }
  return weight_at_age_[ages_[entry]];
}

// Gives each entry an exponential waiting time with its weight as the rate, and takes the shortest.
void Pool::draw_exact(std::size_t count, Stream& stream) {
  keys_.resize(ages_.size());
  std::size_t n_keys = 0;
  for (Entry entry = 0; entry < ages_.size(); ++entry) {
    const double rate = weight(entry);
    if (rate > 0) keys_[n_keys++] = {-std::log(stream.uniform()) / rate, entry};
  }
  if (n_keys > count) select_smallest(std::span(keys_).first(n_keys), count);
  candidates_.resize(std::min(n_keys, count));
  for (std::size_t i = 0; i < candidates_.size(); ++i) candidates_[i] = keys_[i].entry;
}

std::span<const Entry> Pool::draw(Stream& stream) {
  const auto size = static_cast<std::uint32_t>(ages_.size());
  const std::uint32_t most = std::min(settings_.max_candidates, size);
  if (settings_.deterministic) {
    candidates_.resize(most);
    std::iota(candidates_.begin(), candidates_.end(), Entry{0});
    return candidates_;
  }
  const auto share = static_cast<std::uint32_t>(std::ceil(settings_.share_candidates * size));
  const std::uint32_t count = std::min(std::max(share, 1u), most);
  fast_ ? fast_->draw(count, stream, candidates_) : draw_exact(count, stream);
  if (candidates_.empty()) {
    // All weights are 0, and R then draws evenly.
    const bool single = settings_.split_structure == SplitStructure::kTreeThenLeaf;
    const std::uint32_t drawn = single ? std::min(1u, count) : count;
    candidates_.resize(size);
    std::iota(candidates_.begin(), candidates_.end(), Entry{0});
    stream.partial_shuffle(candidates_.data(), size, drawn, candidates_.data());
    candidates_.resize(drawn);
  }
  return candidates_;
}

void Pool::age(std::optional<Entry> winner) {
  for (const Entry entry : candidates_) ++ages_[entry];
  if (winner) ages_[*winner] &= kBlocked;
  if (!fast_) return;
  weights_.resize(candidates_.size());
  for (std::size_t i = 0; i < candidates_.size(); ++i) weights_[i] = weight(candidates_[i]);
  fast_->reweigh(candidates_, weights_);
}

Pool::Saved Pool::save() { return {ages_, fast_ ? fast_->save() : FastDraw::Saved{}}; }

void Pool::restore(Saved saved) {
  ages_ = std::move(saved.ages);
  if (!fast_) return;
  weights_.resize(ages_.size());
  for (Entry entry = 0; entry < ages_.size(); ++entry) weights_[entry] = weight(entry);
  fast_->restore(std::move(saved.draw), weights_);
}

}  // namespace rpf
