#include "grow/exact/family.hpp"

#include "grow/exact/variants.hpp"

namespace rpf {
namespace {

struct PausedFamily : Paused {
  PausedFamily(const Stream& stream, Pool::Saved pool) : stream(stream), pool(std::move(pool)) {}

  Stream stream;
  Pool::Saved pool;
};

}  // namespace

Family::Family(const Problem& problem, bool with_out_of_bag)
    : numbering_(problem),
      problem_(numbering_.problem()),
      n_scores_(problem.n_scores()),
      leaves_(problem_, needs_positions(problem.settings), with_out_of_bag),
      sides_(problem_, leaves_),
      loss_(make_loss(problem_, sides_)),
      search_(*loss_, sides_),
      scores_(with_out_of_bag ? problem.n_rows() * n_scores_ : 0) {}

void Family::plant(std::span<Row> sample) {
  numbering_.adopt(sample);
  leaves_.plant(sample);
  loss_->reset(leaves_.bag());
  std::ranges::fill(scores_, 0);
  pool_.emplace(problem_.settings);
  structure_ = make_structure({problem_, leaves_, *pool_, stream_, trials_});
  structure_->add_leaf(0);
}

void Family::fit_root(Rows sample) {
  std::vector<double> sums(loss_->terms().cols);
  add_terms(loss_->terms(), sample, sums.data());
  record_->root.resize(n_scores_);
  loss_->fit_root({sums.data(), static_cast<double>(sample.size())}, sample, record_->root.data());
}

void Family::resume(FamilyRecord& record, std::unique_ptr<Paused> paused, const DrawSample& draw,
                    Workers& workers) {
  Sample sample = draw();
  auto* const kept = static_cast<PausedFamily*>(paused.get());
  record_ = &record;
  stream_ = kept ? kept->stream : sample.stream;
  plant(sample.rows);
  if (!kept) return fit_root(sample.rows);
  for (std::size_t i = 0; i < record.splits.size(); ++i) {
    workers.check();
    const Split& split = record.splits[i];
    apply(leaves_.split(static_cast<Slot>(split.slot), split.predictor, split.cut),
          &record.steps[2 * i * n_scores_]);
  }
  pool_->restore(std::move(kept->pool));
}

std::unique_ptr<Paused> Family::pause(std::size_t room) {
  if (pool_->saved_bytes() > room) return nullptr;
  return std::make_unique<PausedFamily>(stream_, pool_->save());
}

std::vector<Row> Family::out_of_bag_rows() const {
  std::vector<Row> rows;
  for (const Row row : leaves_[0].out_of_bag) rows.push_back(numbering_.original(row));
  return rows;
}

void Family::write_out_of_bag(double* scores) const {
  const bool is_root = record_->splits.empty();
  for (const Row row : leaves_[0].out_of_bag) {
    const double* const score = is_root ? record_->root.data() : &scores_[row * n_scores_];
    for (std::size_t v = 0; v < n_scores_; ++v) *scores++ = score[v];
  }
}

void Family::play(std::int32_t n_rounds, Workers& workers) {
  while (record_->n_rounds < n_rounds) {
    workers.check();
    play_round();
  }
}

void Family::play_round() {
  trials_.clear();
  structure_->propose(pool_->draw(stream_));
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
