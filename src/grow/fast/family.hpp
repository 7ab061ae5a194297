// Grows one family, round by round, with shrunk steps.
#pragma once

#include <deque>

#include "grow/fast/pool.hpp"
#include "grow/fast/search.hpp"

namespace rpf::fast {

// Room for the rows of two halves, which the families of a thread share.
using Scratch = std::array<Buffer<Row>, 2>;

// A family keeps all its state while it is paused.
class Family : public Paused {
 public:
  // `record` follows the growth. It and `problem` must outlive the family.
  Family(const Problem& problem, Sample sample, FamilyRecord& record);

  void play_round(Scratch& scratch);

  std::int32_t n_rounds() const { return record_.n_rounds; }
  std::span<const Row> out_of_bag_rows() const { return table_.out_of_bag(); }
  void write_out_of_bag(double* scores) const;

 private:
  // A leaf on the way to a tree, and the predictors that it still lacks, the next one last.
  struct Seedling {
    Leaf* leaf;
    std::vector<int> lacking;
  };

  void sow(PredictorSet set);
  void plant(Scratch& scratch);
  void compete(Scratch& scratch);
  std::array<Leaf*, 2> split(const Leaf& leaf, Scratch& scratch);
  void write_down(const Leaf& leaf);
  bool is_splittable(const Leaf& leaf) const;
  void offer(Leaf* leaf);
  double reported(const double* values, std::size_t v) const;

  const Problem& problem_;
  FamilyRecord& record_;
  Stream stream_;
  const std::unique_ptr<Loss> loss_;
  const Table table_;
  Trees trees_;
  Jumps jumps_;
  Allowance allowance_;
  Search search_;
  LeafStore leaves_;
  Pool pool_;
  Leaf* root_ = nullptr;  // in the pool for good, unless it has too few rows
  std::deque<Seedling> seedlings_;
  Proposal best_;
  double usual_gain_ = 0;  // of the recent winners
  std::int32_t n_contests_ = 0;
  std::int32_t n_slots_ = 1;
};

class FastEngine : public Engine {
 public:
  explicit FastEngine(Problem problem) : problem_(std::move(problem)) {}

  std::size_t n_scores() const override { return problem_.n_scores(); }
  std::unique_ptr<Workplace> workplace(bool with_out_of_bag) const override;

 private:
  Problem problem_;
};

}  // namespace rpf::fast
