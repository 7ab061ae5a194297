#include "grow/family.hpp"

#include <numeric>

#include "grow/variants.hpp"

namespace rpf {

Family::Family(const Problem& problem, bool with_out_of_bag)
    : numbering_(problem),
      problem_(numbering_.problem()),
      n_scores_(problem.n_scores()),
      leaves_(problem_, needs_positions(problem.settings), with_out_of_bag),
      sides_(problem_, leaves_),
      loss_(make_loss(problem_, sides_)),
      search_(*loss_, sides_),
      scores_(with_out_of_bag ? problem.n_rows() * n_scores_ : 0) {}

void Family::plant() {
  const auto n = static_cast<Row>(problem_.n_rows());
  Stream stream(record_->seed);
  std::vector<Row> sample(n);
  for (Row position = 0; position < n; ++position) {
    sample[position] = problem_.settings.deterministic ? position : stream.integer(0, n);
  }
  numbering_.adopt(sample);
  leaves_.plant(sample);
  loss_->reset(leaves_.bag());
  std::ranges::fill(scores_, 0);
  pool_.emplace(problem_.settings);
  structure_ = make_structure({problem_, leaves_, *pool_, record_->stream, trials_});
  structure_->add_leaf(0);
  if (record_->n_rounds > 0) return;

  record_->stream = stream;
  std::vector<double> sums(loss_->terms().cols);
  add_terms(loss_->terms(), sample, sums.data());
  record_->root.resize(n_scores_);
  loss_->fit_root({sums.data(), static_cast<double>(n)}, sample, record_->root.data());
}

void Family::resume(FamilyRecord& record, Workers& workers) {
  if (!record.pool) record = FamilyRecord(record.seed);
  record_ = &record;
  plant();
  for (std::size_t i = 0; i < record.splits.size(); ++i) {
    workers.check();
    const Split& split = record.splits[i];
    apply(leaves_.split(static_cast<Slot>(split.slot), split.predictor, split.cut),
          &record.steps[2 * i * n_scores_]);
  }
  if (record.pool) pool_->restore(std::move(*record.pool));
  record.pool.reset();
}

void Family::pause(std::size_t room) {
  if (pool_->saved_bytes() <= room) record_->pool = pool_->save();
}

void Family::play_round() {
  trials_.clear();
  structure_->propose(pool_->draw(record_->stream));
  const std::optional<Winner> winner = search_.best(trials_);
  pool_->age(winner ? std::optional(winner->entry) : std::nullopt);
  if (winner) {
    const Halves halves = leaves_.split(winner->slot, winner->predictor, winner->cut);
    record_->splits.push_back({record_->n_rounds, static_cast<std::int32_t>(winner->slot),
                               winner->predictor, winner->cut});
    record_->steps.resize(record_->steps.size() + 2 * n_scores_);
    double* const steps = &record_->steps[record_->steps.size() - 2 * n_scores_];
    loss_->fit(winner->lower, leaves_[halves.lower].by_position, steps);
    loss_->fit(winner->upper, leaves_[halves.upper].by_position, steps + n_scores_);
    apply(halves, steps);
  }
  ++record_->n_rounds;
}

void Family::apply(const Halves& halves, const double* steps) {
  for (const Slot slot : {halves.lower, halves.upper}) {
    loss_->update(leaves_[slot].in_bag, steps);
    for (std::size_t v = 0; v < n_scores_; ++v) {
      const double step = *steps++;
      for (const Row row : leaves_[slot].out_of_bag) scores_[row * n_scores_ + v] += step;
    }
  }
  if (halves.replaced) structure_->replace_leaf(halves.upper);
  structure_->add_leaf(halves.lower);
  if (!halves.replaced) structure_->add_leaf(halves.upper);
}

}  // namespace rpf
