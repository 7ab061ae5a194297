#include "forest/grower.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace rpf {
namespace {

// For all paused families.
constexpr std::size_t kPausedBytes = std::size_t{1} << 29;

}  // namespace

Grower::Grower(std::unique_ptr<const Engine> engine, Samples samples,
               std::vector<std::int32_t> checkpoints, std::int32_t max_rounds)
    : engine_(std::move(engine)),
      samples_(std::move(samples)),
      checkpoints_(std::move(checkpoints)),
      max_rounds_(max_rounds),
      records_(samples_.n_families()),
      sums_(checkpoints_.size()) {}

Grower::Predictions Grower::grow(std::size_t index, std::int32_t n_rounds, Workplace& workplace,
                                 Workers& workers) {
  FamilyRecord& record = records_[index];
  if (record.n_rounds >= n_rounds) return {};
  auto checkpoint = std::ranges::upper_bound(checkpoints_, record.n_rounds);
  resume(index, workplace, workers);

  Predictions predictions;
  predictions.first_checkpoint = static_cast<std::size_t>(checkpoint - checkpoints_.begin());
  if (!checkpoints_.empty()) predictions.rows = workplace.out_of_bag_rows();
  for (; checkpoint != checkpoints_.end() && *checkpoint <= n_rounds; ++checkpoint) {
    workplace.play(*checkpoint, workers);
    workplace.write_out_of_bag(
        predictions.scores.emplace_back(predictions.rows.size() * n_scores()).data());
  }
  workplace.play(n_rounds, workers);
  pause(index, workplace);
  return predictions;
}

void Grower::grow_ahead(std::size_t index, const std::atomic<bool>& is_over, Workplace& workplace,
                        Workers& workers) {
  const FamilyRecord& record = records_[index];
  const auto next = std::ranges::upper_bound(checkpoints_, record.n_rounds);
  if (next == checkpoints_.end()) return;
  resume(index, workplace, workers);
  while (!is_over && record.n_rounds + 1 < *next) workplace.play(record.n_rounds + 1, workers);
  pause(index, workplace);
}

void Grower::resume(std::size_t index, Workplace& workplace, Workers& workers) {
  FamilyRecord& record = records_[index];
  if (!record.paused) record = {};
  workplace.resume(record, std::move(record.paused), [&] { return samples_.of(index); }, workers);
}

void Grower::pause(std::size_t index, Workplace& workplace) {
  FamilyRecord& record = records_[index];
  if (record.n_rounds < max_rounds_) {
    record.paused = workplace.pause(kPausedBytes / records_.size());
  }
  record.splits.shrink_to_fit();
  record.steps.shrink_to_fit();
}

void Grower::add_to_sums(std::size_t index, const Predictions& predictions) {
  const std::size_t n_scores = engine_->n_scores(), half = samples_.n_rows() * n_scores;
  for (std::size_t i = 0; i < predictions.scores.size(); ++i) {
    std::vector<double>& both = sums_[predictions.first_checkpoint + i];
    both.resize(2 * half);
    double* const sums = both.data() + index % 2 * half;
    const double* scores = predictions.scores[i].data();
    for (const Row row : predictions.rows) {
      for (std::size_t v = 0; v < n_scores; ++v) sums[row * n_scores + v] += *scores++;
    }
  }
}

void Grower::extend(std::size_t n_families, std::int32_t n_rounds, Workers& workers,
                    const std::function<void()>& judge) {
  n_families = std::min(n_families, records_.size());
  std::vector<std::unique_ptr<Workplace>> workplaces(workers.size(n_families));
  // Families that finish out of turn wait here, so that no worker has to.
  std::map<std::size_t, Predictions> waiting;
  std::size_t turn = 0;
  std::mutex mutex;
  std::vector<std::size_t> resting;  // the families that are through, and that no worker has
  const auto hand_in = [&](std::size_t index, Predictions predictions) {
    const std::lock_guard lock(mutex);
    resting.push_back(index);
    waiting.emplace(index, std::move(predictions));
    for (; !waiting.empty() && waiting.begin()->first == turn; waiting.erase(turn++)) {
      add_to_sums(turn, waiting.begin()->second);
    }
    return turn;
  };
  const auto take_resting = [&]() -> std::optional<std::size_t> {
    const std::lock_guard lock(mutex);
    if (resting.empty()) return {};
    const std::size_t index = resting.back();
    resting.pop_back();
    return index;
  };
  std::atomic<std::size_t> n_started = 0;
  std::atomic<bool> is_judged = false;
  workers.run(n_families, [&](std::size_t index, std::size_t worker) {
    ++n_started;
    auto& workplace = workplaces[worker];
    if (!workplace) workplace = engine_->workplace(!checkpoints_.empty());
    const std::size_t n_summed = hand_in(index, grow(index, n_rounds, *workplace, workers));
    if (!judge || n_started < n_families) return;
    if (n_summed == n_families) {
      judge();
      is_judged = true;
    }
    for (std::optional<std::size_t> next; !is_judged && (next = take_resting());) {
      grow_ahead(*next, is_judged, *workplace, workers);
    }
  });
}

void Grower::release(Workers& workers) {
  workers.run(records_.size(), [&](std::size_t i, std::size_t) { records_[i].paused.reset(); });
}

}  // namespace rpf
