#include "grow/fast/search.hpp"

#include <utility>

namespace rpf::fast {

namespace {

// A leaf tries twice the root of the number of predictors, but at least so many.
constexpr std::size_t kLeastProbes = 8;

// A split gets little credit for what one step of the whole leaf would gain, as any split would
// earn that, however idle its predictor.
constexpr double kDiscount = 0.8;

}  // namespace

Search::Search(const Problem& problem, const Table& table, const Loss& loss, const Jumps& jumps,
               const Allowance& allowance, Stream& stream)
    : problem_(problem),
      lines_(table.lines),
      loss_(loss),
      jumps_(jumps),
      allowance_(allowance),
      stream_(stream),
      is_monotone_(std::ranges::any_of(problem.settings.monotone, [](int sign) { return sign; })),
      n_probes_(
          std::max(kLeastProbes, static_cast<std::size_t>(2 * std::sqrt(problem.n_predictors())))),
      tally_(loss.width) {}

double Search::improve(Proposal& best, const Leaf& leaf, std::span<const Split> earlier) {
  choose_predictors(*leaf.tree, earlier);
  draw_cuts(leaf);
  return choose(best, leaf, kDiscount);
}

// A tree's last predictor is cut as in any round. The others may have nothing to gain yet, and are
// cut where both halves keep many rows: at the median of three.
void Search::plant(Proposal& best, const Leaf& leaf, int k, bool is_last) {
  probes_.assign(1, {k, {}});
  draw_cuts(leaf);
  if (!is_last) {
    auto& cuts = probes_[0].cuts;
    std::sort(cuts.begin(), cuts.begin() + 3);
    // One of these divides the rows, even if the median is a tie at either end.
    cuts = {cuts[1], cuts[1], static_cast<Rank>(cuts[1] - (cuts[1] > 0)),
            static_cast<Rank>(cuts[1] + (cuts[1] < kTop))};
  }
  choose(best, leaf, 0);
}

// A leaf tries its own predictors, and of the others some at random. Every other draw is from the
// earlier splits, so that the few that matter in a wide table are tried often.
void Search::choose_predictors(const Tree& tree, std::span<const Split> earlier) {
  const PredictorSet& allowed = *tree.splittable;
  probes_.clear();
  const bool takes_all = allowed.size() <= n_probes_;
  for (const int k : takes_all ? allowed : tree.set) probes_.push_back({k, {}});
  if (takes_all) return;
  const auto any_of = [&](const auto& items) {
    return items[stream_.integer(0, static_cast<std::uint32_t>(items.size()))];
  };
  const std::size_t wanted = std::max(n_probes_, probes_.size() + 2);
  for (std::size_t draw = 0; draw < 3 * n_probes_ && probes_.size() < wanted; ++draw) {
    const bool is_known = draw % 2 && !earlier.empty();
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

double Search::choose(Proposal& best, const Leaf& leaf, double discount) {
  if (!leaf.tree->limits.empty()) obey_limits(leaf);
  if (probes_.empty()) return 0;
  tally_.add_up(lines_, leaf.in_bag(), probes_);
  const double common = discount * (is_monotone_ ? score_monotone(leaf) : score_freely());
  while (true) {
    const auto trial = static_cast<std::size_t>(std::ranges::max_element(gains_) - gains_.begin());
    const double gain = std::max(std::exchange(gains_[trial], 0) - common, 0.0);
    if (gain == 0) return 0;
    const std::size_t j = trial / kCuts, t = trial % kCuts;
    const int k = probes_[j].predictor;
    const Rank cut = probes_[j].cuts[t];
    if (!allowance_.covers(leaf.box, k, cut) || !has_enough_rows(leaf, k, cut)) continue;
    if (gain <= best.gain) return gain;
    best.gain = gain;
    best.predictor = k;
    best.cut = cut;
    best.steps.resize(2 * problem_.n_grown_scores());
    write_steps(leaf, j, t, best.steps.data());
    return gain;
  }
}

// A gain is twice the fall of the penalised quadratic loss under full Newton steps.
double Search::score_freely() {
  const double penalty = loss_.penalty;
  gains_.resize(probes_.size() * kCuts);
  with_width(loss_.width, [&](auto width) {
    for (std::size_t j = 0; j < probes_.size(); ++j) {
      const double *const total = tally_.total(j), *const first = tally_.below(j, 0);
      double gains[kCuts] = {}, lower_masses[kCuts] = {}, upper_masses[kCuts] = {};
      for (std::size_t v = 0; v < width; ++v) {
        for (std::size_t t = 0; t < kCuts; ++t) {
          const double lower = first[2 * width * t + v], upper = total[v] - lower;
          const double lower_mass = first[2 * width * t + width + v];
          const double upper_mass = total[width + v] - lower_mass;
          const double a = lower_mass + penalty, b = upper_mass + penalty;
          gains[t] += (lower * lower * b + upper * upper * a) / (a * b);
          lower_masses[t] += lower_mass;
          upper_masses[t] += upper_mass;
        }
      }
      for (std::size_t t = 0; t < kCuts; ++t) {
        gains_[j * kCuts + t] = std::min(lower_masses[t], upper_masses[t]) > 0 ? gains[t] : 0;
      }
    }
  });
  double whole = 0;
  for (std::size_t v = 0; v < loss_.width; ++v) {
    const double* const total = tally_.total(0) + v;
    whole += total[0] * total[0] / (total[loss_.width] + penalty);
  }
  return whole;
}

double Search::score_monotone(const Leaf& leaf) {
  rooms_.clear();
  Room common;
  for (const Interval interval : leaf.box) {
    rooms_.push_back(
        {jumps_.room(leaf.box, interval, false), jumps_.room(leaf.box, interval, true)});
    common = common & rooms_.back()[0] & rooms_.back()[1];
  }
  const auto gain_of = [&](double step, double gradient, double mass) {
    const double full = step / problem_.settings.learning_rate;
    return full * (2 * gradient - full * (mass + loss_.penalty));
  };
  gains_.assign(probes_.size() * kCuts, 0);
  const double* const total = tally_.total(0);
  for (std::size_t trial = 0; trial < gains_.size(); ++trial) {
    const double* const below = tally_.below(trial / kCuts, trial % kCuts);
    if (!(below[1] > 0 && below[1] < total[1])) continue;
    double steps[2];
    write_steps(leaf, trial / kCuts, trial % kCuts, steps);
    gains_[trial] = gain_of(steps[0], below[0], below[1]) +
                    gain_of(steps[1], total[0] - below[0], total[1] - below[1]);
  }
  return gain_of(common.nearest(step_for(total[0], total[1])), total[0], total[1]);
}

double Search::step_for(double gradient, double mass) const {
  const double step = problem_.settings.learning_rate * gradient / (mass + loss_.penalty);
  return std::clamp(step, -loss_.largest_step, loss_.largest_step);
}

void Search::write_steps(const Leaf& leaf, std::size_t probe, std::size_t cut,
                         double* steps) const {
  const double *below = tally_.below(probe, cut), *total = tally_.total(probe);
  const std::size_t n = problem_.n_grown_scores(), width = loss_.width;
  for (std::size_t v = 0; v < n; ++v) {
    steps[v] = step_for(below[v], below[width + v]);
    steps[n + v] = step_for(total[v] - below[v], total[width + v] - below[width + v]);
  }
  if (!is_monotone_) return;
  const int k = probes_[probe].predictor;
  for (std::size_t axis = 0; axis < rooms_.size(); ++axis) {
    const auto [lower, upper] = rooms_[axis];
    const bool is_cut = leaf.box[axis].predictor == k;
    steps[0] = (is_cut ? lower : lower & upper).nearest(steps[0]);
    steps[1] = (is_cut ? upper : lower & upper).nearest(steps[1]);
  }
  const Rank at = probes_[probe].cuts[cut];
  const double fall = jumps_.direction(k, at) * (steps[0] - steps[1]);
  if (fall <= 0) return;
  // Both steps shrink towards 0, which keeps them within their room.
  const double share = std::min(1.0, jumps_.slack(leaf.box, k, at) / fall);
  steps[0] *= share;
  steps[1] *= share;
}

bool Search::has_enough_rows(const Leaf& leaf, int k, Rank cut) const {
  const std::size_t least = problem_.settings.min_leaf_rows;
  if (least == 1) return true;
  std::size_t counts[2] = {};
  for (const Row row : leaf.in_bag()) {
    ++counts[lines_.ranks(row)[k] >= cut];
    if (std::min(counts[0], counts[1]) >= least) return true;
  }
  return false;
}

}  // namespace rpf::fast
