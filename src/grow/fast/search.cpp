#include "grow/fast/search.hpp"

#include <utility>

namespace rpf::fast {

constexpr std::size_t kMostProbes = 6;
constexpr double kX0 = 1;
constexpr double kX1 = 0;
constexpr double kX2 = 2;

Search::Search(const Problem& problem, const Table& table, const Loss& loss, const Jumps& jumps,
               Stream& stream)
    : problem_(problem),
      lines_(table.lines),
      loss_(loss),
      jumps_(jumps),
      stream_(stream),
      is_monotone_(std::ranges::any_of(problem.settings.monotone, [](int sign) { return sign; })),
      tally_(loss.width),
      steps_(2 * problem.n_grown_scores()) {}

double Search::improve(Proposal& best, const Leaf& leaf, std::span<const Split> earlier) {
  choose_predictors(*leaf.tree, earlier);
  draw_cuts(leaf);
  return choose(best, leaf);
}

// A leaf tries its own predictors, and of the others some at random. Every other draw is from the
// earlier splits, so that the few that matter in a wide table are tried often.
void Search::choose_predictors(const Tree& tree, std::span<const Split> earlier) {
  const PredictorSet& allowed = *tree.splittable;
  probes_.clear();
  const bool takes_all = allowed.size() <= kMostProbes;
  for (const int k : takes_all ? allowed : tree.set) probes_.push_back({k, {}});
  if (takes_all) return;
  const auto any_of = [&](const auto& items) {
    return items[stream_.integer(0, static_cast<std::uint32_t>(items.size()))];
  };
  const std::size_t wanted = std::max(kMostProbes, probes_.size() + 2);
  for (std::size_t draw = 0; draw < 3 * kMostProbes && probes_.size() < wanted; ++draw) {
    const bool is_known = draw % int(kX2) == 1 && !earlier.empty();
    const int k = is_known ? any_of(earlier).predictor : any_of(allowed);
    if (is_known && !std::ranges::binary_search(allowed, k)) continue;
    if (std::ranges::count(probes_, k, &Probe::predictor) == 0) probes_.push_back({k, {}});
  }
}

// Cuts lie just below or just above the values of random rows, so that ties can be split off. The
// last is drawn evenly from the distinct values, for predictors that are tied in most rows.
void Search::draw_cuts(const Leaf& leaf) {
  const std::size_t flip = stream_.integer(0, 2);
  for (std::size_t t = 0; t + 1 < kCuts; ++t) {
    const Row row = leaf.in_bag()[stream_.integer(0, static_cast<Row>(leaf.in_bag().size()))];
    const Rank* const ranks = lines_.ranks(row);
    for (Probe& probe : probes_) {
      probe.cuts[t] = static_cast<Rank>(ranks[probe.predictor] + (t + flip) % 2);
    }
  }
  const std::uint32_t share = stream_.integer(0, 1 << 16);
  for (Probe& probe : probes_) {
    const auto [k, lower, upper] = interval_of(leaf.box, probe.predictor);
    const std::uint32_t n_inner = std::min(upper, problem_.n_ranks(k)) - lower - 1;
    probe.cuts.back() = static_cast<Rank>(lower + 1 + (n_inner * share >> 16));
  }
}

// Moves cuts to allowed ones, and drops the predictors whose trees the leaf's edges may not enter.
void Search::obey_limits(const Leaf& leaf) {
  std::erase_if(probes_, [&](Probe& probe) {
    const auto found = leaf.tree->limits.find(probe.predictor);
    if (found == leaf.tree->limits.end()) return false;
    for (const auto& [k, allowed] : *found->second) {
      const Interval interval = interval_of(leaf.box, k);
      for (const Rank edge : {interval.lower, interval.upper}) {
        if (edge != 0 && edge != kTop && !std::ranges::binary_search(allowed, edge)) return true;
      }
      if (k != probe.predictor) continue;
      const auto first = std::ranges::upper_bound(allowed, interval.lower);
      const auto last = std::ranges::lower_bound(allowed, interval.upper);
      if (first == last) return true;
      for (std::size_t t = 0; t < kCuts; ++t) {
        const auto above = std::lower_bound(first, last, probe.cuts[t]);
        const bool goes_down =
            above == last || (t % 2 && above != first && *above != probe.cuts[t]);
        probe.cuts[t] = *(above - goes_down);
      }
    }
    return false;
  });
}

double Search::choose(Proposal& best, const Leaf& leaf) {
  if (!leaf.tree->limits.empty()) obey_limits(leaf);
  if (probes_.empty()) return 0;
  tally_.add_up(lines_, leaf.in_bag(), probes_);
  if (is_monotone_) find_room(leaf.box);
  const auto gain_of = [&](std::size_t trial) {
    const std::size_t j = trial / kCuts, t = trial % kCuts;
    return is_monotone_ ? score_monotone(leaf, j, t, steps_.data())
                        : score(leaf, j, t, steps_.data());
  };
  gains_.resize(probes_.size() * kCuts);
  for (std::size_t trial = 0; trial < gains_.size(); ++trial) gains_[trial] = gain_of(trial);
  if (kX0 != 1 && !leaf.box.empty()) for (std::size_t trial = 0; trial < gains_.size(); ++trial) {
    const bool in = std::ranges::binary_search(leaf.tree->set, probes_[trial / kCuts].predictor);
    for (std::size_t o = 1; o < leaf.box.size() + !in; ++o) gains_[trial] *= kX0;
  }
  while (true) {
    const auto trial = static_cast<std::size_t>(std::ranges::max_element(gains_) - gains_.begin());
    const double gain = std::exchange(gains_[trial], 0);
    if (gain <= best.gain) return gain;
    const int k = probes_[trial / kCuts].predictor;
    const Rank cut = probes_[trial / kCuts].cuts[trial % kCuts];
    if (!has_enough_rows(leaf, k, cut)) continue;
    gain_of(trial);
    best.gain = gain;
    best.predictor = k;
    best.cut = cut;
    best.steps = steps_;
    return gain;
  }
}

// The gain is twice the fall of the penalised quadratic loss under full Newton steps.
double Search::score(const Leaf&, std::size_t probe, std::size_t cut, double* steps) const {
  const double *below = tally_.below(probe, cut), *total = tally_.total(probe);
  const std::size_t n = problem_.n_grown_scores(), width = loss_.width;
  const double rate = problem_.settings.learning_rate, most = loss_.largest_step;
  double gain = 0;
  bool has_lower = false, has_upper = false;
  for (std::size_t v = 0; v < n; ++v) {
    const double above = total[v] - below[v], upper_mass = total[width + v] - below[width + v];
    const double lower = below[v] / (below[width + v] + loss_.penalty);
    const double upper = above / (upper_mass + loss_.penalty);
    gain += lower * below[v] + upper * above;
 if (kX1) gain -= kX1 * total[v] * total[v] / (total[width + v] + loss_.penalty);
    has_lower |= below[width + v] > 0;
    has_upper |= upper_mass > 0;
    steps[v] = std::clamp(rate * lower, -most, most);
    steps[n + v] = std::clamp(rate * upper, -most, most);
  }
  return has_lower && has_upper ? gain : 0;
}

void Search::find_room(const Box& box) {
  rooms_.clear();
  for (const Interval interval : box) {
    rooms_.push_back({jumps_.room(box, interval, false), jumps_.room(box, interval, true)});
  }
}

double Search::score_monotone(const Leaf& leaf, std::size_t probe, std::size_t cut,
                              double* steps) const {
  if (score(leaf, probe, cut, steps) == 0) return 0;
  const int k = probes_[probe].predictor;
  Room halves[2];
  for (std::size_t axis = 0; axis < rooms_.size(); ++axis) {
    const auto [below, above] = rooms_[axis];
    const bool is_cut = leaf.box[axis].predictor == k;
    halves[0] = halves[0] & (is_cut ? below : below & above);
    halves[1] = halves[1] & (is_cut ? above : below & above);
  }
  for (const int side : {0, 1}) {
    steps[side] = std::clamp(steps[side], halves[side].lowest, halves[side].highest);
  }
  const Rank at = probes_[probe].cuts[cut];
  const double fall = jumps_.direction(k, at) * (steps[0] - steps[1]);
  if (fall > 0) {
    // Both steps shrink towards 0, which keeps them within their room.
    const double share = std::min(1.0, jumps_.slack(leaf.box, k, at) / fall);
    steps[0] *= share;
    steps[1] *= share;
  }
  const double *below = tally_.below(probe, cut), *total = tally_.total(probe);
  const auto gain = [&](double step, double gradient, double mass) {
    const double full = step / problem_.settings.learning_rate;
    return full * (2 * gradient - full * (mass + loss_.penalty));
  };
  return gain(steps[0], below[0], below[1]) +
         gain(steps[1], total[0] - below[0], total[1] - below[1]);
}

bool Search::has_enough_rows(const Leaf& leaf, int k, Rank cut) const {
  const std::size_t least = problem_.settings.min_leaf_rows;
  std::size_t counts[2] = {};
  for (const Row row : leaf.in_bag()) {
    ++counts[lines_.ranks(row)[k] >= cut];
    if (least == 1 || (counts[0] >= least && counts[1] >= least)) return true;
  }
  return false;
}

}  // namespace rpf::fast
