// Grows the families of a forest on threads, in as many stages as the caller likes.
#pragma once

#include "forest/engine.hpp"

namespace rpf {

class Grower {
 public:
  // Out-of-bag predictions are collected after each number of rounds in `checkpoints`, ascending.
  // No family will grow beyond `max_rounds`.
  Grower(std::unique_ptr<const Engine> engine, Samples samples,
         std::vector<std::int32_t> checkpoints, std::int32_t max_rounds);

  // Brings the first `n_families` families to at least `n_rounds` rounds. A family is thus never
  // ahead of an earlier one, so the sums run in the order of the families whatever the stages.
  //
  // `judge` is called on one of the workers once the sums are complete. Until it returns, a worker
  // that would be idle grows the families on towards the next checkpoint. That is for engines
  // whose families pause at no cost.
  void extend(std::size_t n_families, std::int32_t n_rounds, Workers& workers,
              const std::function<void()>& judge = {});

  // Frees the paused families. If they grow on, they start anew.
  void release(Workers& workers);

  std::size_t n_scores() const { return engine_->n_scores(); }
  const Samples& samples() const { return samples_; }
  std::span<const FamilyRecord> records() const { return records_; }

  // The out-of-bag predictions at a checkpoint, summed over the even and over the odd families
  // that have reached it: 2 x rows x scores. Empty if none has.
  std::span<const double> sums(std::size_t checkpoint) const { return sums_.at(checkpoint); }

  // Frees the sums of a checkpoint.
  void forget(std::size_t checkpoint) { sums_.at(checkpoint) = std::vector<double>(); }

 private:
  // A family's predictions for its out-of-bag rows at successive checkpoints.
  struct Predictions {
    std::vector<Row> rows;
    std::size_t first_checkpoint = 0;
    std::vector<std::vector<double>> scores;
  };

  Predictions grow(std::size_t index, std::int32_t n_rounds, Workplace& workplace,
                   Workers& workers);
  void grow_ahead(std::size_t index, const std::atomic<bool>& is_over, Workplace& workplace,
                  Workers& workers);
  void resume(std::size_t index, Workplace& workplace, Workers& workers);
  void pause(std::size_t index, Workplace& workplace);
  void add_to_sums(std::size_t index, const Predictions& predictions);

  std::unique_ptr<const Engine> engine_;
  Samples samples_;
  std::vector<std::int32_t> checkpoints_;
  std::int32_t max_rounds_;
  std::vector<FamilyRecord> records_;
  std::vector<std::vector<double>> sums_;
};

}  // namespace rpf
