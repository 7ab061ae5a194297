// R's growth of one family, round by round.
#pragma once

#include <memory>
#include <optional>

#include "forest/engine.hpp"
#include "grow/exact/numbering.hpp"
#include "grow/exact/search.hpp"
#include "grow/exact/structures/structure.hpp"

namespace rpf {

// One object grows many families in turn, and reuses its buffers. A paused family keeps only its
// stream and its pool. Its leaves' rows, which are most of its memory, are restored by replaying
// its splits.
class Family final : public Workplace {
 public:
  Family(const Problem& problem, bool with_out_of_bag);

  // The sample must have as many rows, counting repeats, as the data.
  void resume(FamilyRecord& record, std::unique_ptr<Paused> paused, const DrawSample& draw,
              Workers& workers) override;
  void play(std::int32_t n_rounds, Workers& workers) override;
  std::vector<Row> out_of_bag_rows() const override;
  void write_out_of_bag(double* scores) const override;
  std::unique_ptr<Paused> pause(std::size_t room) override;

 private:
  void plant(std::span<Row> sample);
  void fit_root(Rows sample);
  void play_round();
  void apply(const Halves& halves, const double* steps);

  Numbering numbering_;
  const Problem& problem_;
  const std::size_t n_scores_;
  Leaves leaves_;
  Sides sides_;
  Trials trials_;
  std::unique_ptr<Loss> loss_;
  Search search_;
  FamilyRecord* record_ = nullptr;
  Stream stream_{0};
  std::optional<Pool> pool_;
  std::unique_ptr<Structure> structure_;
  std::vector<double> scores_;  // by row, for those out of bag
};

class ExactEngine final : public Engine {
 public:
  explicit ExactEngine(Problem problem) : problem_(std::move(problem)) {}

  std::size_t n_scores() const override { return problem_.n_scores(); }
  std::unique_ptr<Workplace> workplace(bool with_out_of_bag) const override {
    return std::make_unique<Family>(problem_, with_out_of_bag);
  }

 private:
  const Problem problem_;
};

}  // namespace rpf
