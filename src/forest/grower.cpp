#include "forest/grower.hpp"

#include <algorithm>
#include <utility>

namespace rpf {
namespace {

// For the pools of all paused families.
constexpr std::size_t kPausedBytes = std::size_t{1} << 29;

}  // namespace

Grower::Grower(Problem problem, std::span<const std::uint64_t> seeds,
               std::vector<std::int32_t> checkpoints, std::int32_t max_rounds)
    : problem_(std::move(problem)),
      checkpoints_(std::move(checkpoints)),
      max_rounds_(max_rounds),
      records_(seeds.begin(), seeds.end()),
      in_bag_(seeds.size() * problem_.n_rows()),
      sums_(checkpoints_.size()) {}

Grower::Predictions Grower::grow(std::size_t index, std::int32_t n_rounds, Family& family,
                                 Workers& workers) {
  FamilyRecord& record = records_[index];
  if (record.n_rounds >= n_rounds) return {};
  const std::int32_t n_reported = record.n_rounds;
  family.resume(record, workers);
  const Bag bag = family.bag();
  std::uint8_t* const counts = &in_bag_[index * problem_.n_rows()];
  for (const Row row : bag.rows) counts[family.original(row)] = bag.counts[row];

  const std::size_t n_scores = problem_.n_scores();
  auto checkpoint = std::ranges::upper_bound(checkpoints_, n_reported);
  Predictions predictions{{family.out_of_bag().begin(), family.out_of_bag().end()},
                          static_cast<std::size_t>(checkpoint - checkpoints_.begin()),
                          {}};
  while (record.n_rounds < n_rounds) {
    workers.check();
    family.play_round();
    if (checkpoint == checkpoints_.end() || *checkpoint != record.n_rounds) continue;
    ++checkpoint;
    double* scores = predictions.scores.emplace_back(predictions.rows.size() * n_scores).data();
    for (const Row row : predictions.rows) {
      for (std::size_t v = 0; v < n_scores; ++v) *scores++ = family.scores(row)[v];
    }
  }
  for (Row& row : predictions.rows) row = family.original(row);
  if (n_rounds < max_rounds_) family.pause(kPausedBytes / records_.size());
  record.splits.shrink_to_fit();
  record.steps.shrink_to_fit();
  return predictions;
}

void Grower::add_to_sums(std::size_t index, const Predictions& predictions) {
  const std::size_t n_scores = problem_.n_scores(), half = problem_.n_rows() * n_scores;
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

void Grower::extend(std::size_t n_families, std::int32_t n_rounds, Workers& workers) {
  n_families = std::min(n_families, records_.size());
  std::vector<std::optional<Family>> families(workers.size(n_families));
  // Families that finish out of turn wait here, so that no worker has to.
  std::map<std::size_t, Predictions> waiting;
  std::size_t turn = 0;
  std::mutex mutex;
  workers.run(n_families, [&](std::size_t index, std::size_t worker) {
    if (!families[worker]) families[worker].emplace(problem_, !checkpoints_.empty());
    Predictions predictions = grow(index, n_rounds, *families[worker], workers);
    const std::lock_guard lock(mutex);
    waiting.emplace(index, std::move(predictions));
    for (; !waiting.empty() && waiting.begin()->first == turn; waiting.erase(turn++)) {
      add_to_sums(turn, waiting.begin()->second);
    }
  });
}

}  // namespace rpf
