#include "grow/fast/family.hpp"

#include <utility>

#include "base/simd.hpp"
#include "grow/fast/levels.hpp"

namespace rpf::fast {
namespace {

constexpr int kTries = 8;                // the leaves that compete in a round
constexpr double kStriking = 1.8;        // a gain over the usual one that has its tree planted
constexpr std::size_t kHighestSown = 4;  // a whole tree takes twice the rounds for each order
constexpr double kMemory = 0.3;          // the weight of a leaf's last gain in its promise
constexpr double kMostPromise = 2;       // so that one lucky gain does not favour a leaf for long

// A family's leaves list at most so many rows, or 8 times those of the data.
constexpr std::size_t kPoolRows = 1 << 23;

}  // namespace

Family::Family(const Problem& problem, Sample sample, FamilyRecord& record)
    : problem_(problem),
      record_(record),
      stream_(sample.stream),
      loss_(loss_of(problem.settings)),
      table_(problem, std::move(sample.rows), loss_->n_terms),
      trees_(problem),
      jumps_(problem.settings),
      allowance_(problem),
      search_(problem, table_, *loss_, jumps_, allowance_, stream_),
      pool_(leaves_, std::max<std::size_t>(8 * problem.n_rows(), kPoolRows)) {
  loss_->start(table_, problem.observations);
  for (std::size_t v = 0; v < problem.n_scores(); ++v) {
    record.root.push_back(reported(loss_->constant.data(), v));
  }
  for (const int k : problem.settings.factors) {
    std::ranges::copy(order_levels(problem, k, table_, *loss_), std::back_inserter(record.places));
  }
  std::vector<Row> rows(table_.n_rows());
  std::iota(rows.begin(), rows.end(), 0);
  Leaf* const root = leaves_.add({&trees_.on({}), {}, rows, table_.n_in_bag(), 0});
  if (is_splittable(*root)) root_ = root;
  offer(root);
  for (const PredictorSet& set : problem.settings.planted) sow(set);
}

void Family::play_round(Scratch& scratch) {
  best_.gain = 0;
  seedlings_.empty() ? compete(scratch) : plant(scratch);
  ++record_.n_rounds;
}

// A pure interaction shows in no split until a leaf has all its predictors but one. So its tree is
// grown from the root whatever the gains, with the predictors that have few allowed cuts last.
void Family::sow(PredictorSet set) {
  if (!root_ || set.empty()) return;
  const auto& limited = problem_.settings.allowed_cuts;
  const auto limits = limited.find(set);
  for (auto n = static_cast<std::uint32_t>(set.size()); n > 1; --n) {
    std::swap(set[n - 1], set[stream_.integer(0, n)]);
  }
  if (limits != limited.end()) {
    std::stable_partition(set.begin(), set.end(),
                          [&](int k) { return limits->second.contains(k); });
  }
  seedlings_.push_back({root_, std::move(set)});
}

void Family::plant(Scratch& scratch) {
  auto [leaf, lacking] = std::move(seedlings_.front());
  seedlings_.pop_front();
  const Leaf& parent = *leaf;
  const int k = lacking.back();
  lacking.pop_back();
  if (std::ranges::binary_search(*parent.tree->splittable, k)) {
    for (int tries = 0; tries < kTries && best_.gain == 0; ++tries) {
      search_.plant(best_, parent, k, lacking.empty());
    }
  }
  if (best_.gain > 0) {
    for (Leaf* const half : split(parent, scratch)) {
      if (lacking.empty() || !is_splittable(*half)) {
        offer(half);
      } else {
        seedlings_.push_front({half, lacking});
      }
    }
  }
  if (leaf != root_) offer(leaf);
}

// The best split of a few leaves wins. If it finds a striking interaction, that is planted, since
// it is likely to hold outside this leaf as well.
void Family::compete(Scratch& scratch) {
  Leaf* winner = nullptr;
  // With many scores a try costs far more than a step, and the best stands out sooner.
  const int n_tries = problem_.n_grown_scores() > 1 ? kTries / 2 : kTries;
  for (int tries = 0; tries < n_tries && !pool_.empty(); ++tries) {
    Leaf* leaf = pool_.take();
    const double to_beat = best_.gain, gain = search_.improve(best_, *leaf, record_.splits);
    if (usual_gain_ > 0) {
      leaf->promise += kMemory * (std::min(gain / usual_gain_, kMostPromise) - leaf->promise);
    }
    if (gain > to_beat) std::swap(leaf, winner);
    if (leaf) pool_.put(leaf, stream_);
  }
  if (!winner) return;
  const PredictorSet& set = winner->tree->set;
  const bool stays = !std::ranges::binary_search(set, best_.predictor);
  const bool is_striking = n_contests_ > 10 && best_.gain > kStriking * usual_gain_;
  if (is_striking && stays && !set.empty() && set.size() < kHighestSown) {
    sow(joined(set, best_.predictor));
  }
  usual_gain_ += std::max(0.05, 1.0 / ++n_contests_) * (best_.gain - usual_gain_);
  for (Leaf* const half : split(*winner, scratch)) offer(half);
  stays ? offer(winner) : leaves_.discard(winner);
}

double Family::reported(const double* values, std::size_t v) const {
  return problem_.n_grown_scores() == 1 ? values[0] : values[v + 1] - values[0];
}

// The first split, which is the root's, also carries the constant.
void Family::write_down(const Leaf& leaf) {
  for (const std::size_t side : {0, 1}) {
    for (std::size_t v = 0; v < problem_.n_scores(); ++v) {
      const double step = reported(&best_.steps[side * problem_.n_grown_scores()], v) * loss_->unit;
      record_.steps.push_back(record_.splits.empty() ? record_.root[v] + step : step);
    }
  }
  const int k = best_.predictor;
  record_.splits.push_back({record_.n_rounds, leaf.slot, k, best_.cut});
  allowance_.pay(leaf.box, k, best_.cut);
  jumps_.add(leaf.box, k, best_.cut, best_.steps.data());
}

std::array<Leaf*, 2> Family::split(const Leaf& leaf, Scratch& scratch) {
  write_down(leaf);
  const int k = best_.predictor;
  const Lines lines = table_.lines;
  Division division = {k, best_.cut, scratch[0].data(), scratch[1].data()};
  loss_->step(lines, leaf.in_bag(), division, best_.steps.data());
  const Row* const bag_ends[] = {division.lower, division.upper};
  with_width(problem_.n_scores(), [&](auto n_scores) {
    const double* const steps = &record_.steps.back() + 1 - 2 * n_scores;
    division.deal(lines, leaf.out_of_bag(), [&](Row row, std::size_t side) {
      for (std::size_t v = 0; v < n_scores; ++v) {
        lines.set_score(row, v, lines.score(row, v) + steps[side * n_scores + v]);
      }
    });
  });

  // Within its own tree the leaf gives way to its halves, and the upper one takes its slot.
  const bool is_within = std::ranges::binary_search(leaf.tree->set, k);
  const Tree* const tree = is_within ? leaf.tree : &trees_.on(joined(leaf.tree->set, k));
  const Interval whole = interval_of(leaf.box, k);
  std::array<Leaf*, 2> halves;
  for (const std::size_t side : {0, 1}) {
    const auto box = with_interval(
        leaf.box, side ? Interval{k, best_.cut, whole.upper} : Interval{k, whole.lower, best_.cut});
    const Row* const first = scratch[side].data();
    halves[side] = leaves_.add({.tree = tree,
                                .box = box,
                                .rows = {first, side ? division.upper : division.lower},
                                .n_in_bag = static_cast<Row>(bag_ends[side] - first),
                                .slot = side && is_within ? leaf.slot : n_slots_++,
                                .promise = leaf.promise});
  }
  return halves;
}

bool Family::is_splittable(const Leaf& leaf) const {
  return leaf.in_bag().size() >= 2 * problem_.settings.min_leaf_rows;
}

void Family::offer(Leaf* leaf) {
  is_splittable(*leaf) ? pool_.put(leaf, stream_) : leaves_.discard(leaf);
}

void Family::write_out_of_bag(double* scores) const {
  for (Row row = table_.n_in_bag(); row < table_.n_rows(); ++row) {
    for (std::size_t v = 0; v < problem_.n_scores(); ++v) {
      *scores++ = record_.splits.empty() ? record_.root[v] : table_.lines.score(row, v);
    }
  }
}

namespace {

class FastWorkplace : public Workplace {
 public:
  explicit FastWorkplace(const Problem& problem)
      : problem_(problem), scratch_{Buffer<Row>(problem.n_rows()), Buffer<Row>(problem.n_rows())} {}

  void resume(FamilyRecord& record, std::unique_ptr<Paused> paused, const DrawSample& draw,
              Workers&) override {
    family_.reset(static_cast<Family*>(paused.release()));
    if (!family_) family_ = std::make_unique<Family>(problem_, draw(), record);
  }

  void play(std::int32_t n_rounds, Workers& workers) override {
    while (family_->n_rounds() < n_rounds) {
      if (family_->n_rounds() % 8 == 0) workers.check();
      family_->play_round(scratch_);
    }
  }

  std::vector<Row> out_of_bag_rows() const override {
    const auto rows = family_->out_of_bag_rows();
    return {rows.begin(), rows.end()};
  }

  void write_out_of_bag(double* scores) const override { family_->write_out_of_bag(scores); }

  std::unique_ptr<Paused> pause(std::size_t) override { return std::move(family_); }

 private:
  const Problem& problem_;
  Scratch scratch_;
  std::unique_ptr<Family> family_;
};

}  // namespace

std::unique_ptr<Workplace> FastEngine::workplace(bool) const {
  return std::make_unique<FastWorkplace>(problem_);
}

}  // namespace rpf::fast
