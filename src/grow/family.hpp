// Grows one family, round by round.
#pragma once

#include <memory>
#include <optional>

#include "base/workers.hpp"
#include "grow/numbering.hpp"
#include "grow/search.hpp"
#include "grow/structures/structure.hpp"

namespace rpf {

// Its layout is that of a row of the history's `splits` array.
struct Split {
  std::int32_t round;  // from 0
  std::int32_t slot;
  std::int32_t predictor;
  Cell cut;
};

// All that is kept of a family while it is not growing. Its leaves' rows, which are most of its
// memory, come back by replaying the splits.
struct FamilyRecord {
  explicit FamilyRecord(std::uint64_t seed) : seed(seed), stream(seed) {}

  std::uint64_t seed;
  std::int32_t n_rounds = 0;
  std::vector<Split> splits;
  std::vector<double> steps;  // for each split, the lower half's and then the upper half's
  std::vector<double> root;   // the root's value as long as there is no split
  Stream stream;
  std::optional<Pool::Saved> pool;
};

// A workplace for one family at a time; its buffers serve the next.
class Family {
 public:
  Family(const Problem& problem, bool with_out_of_bag);

  // Takes up a new or paused family. `record` follows the growth.
  void resume(FamilyRecord& record, Workers& workers);
  void play_round();

  // Lets `resume` go on from here, unless that takes more than `room` bytes. It then starts anew.
  void pause(std::size_t room);

  // The rows below are in the family's own numbers. This is their number in the data.
  Row original(Row row) const { return numbering_.original(row); }

  Bag bag() const { return leaves_.bag(); }
  Rows out_of_bag() const { return leaves_[0].out_of_bag; }

  // The family's prediction for a row that is out of bag.
  const double* scores(Row row) const {
    return record_->splits.empty() ? record_->root.data() : &scores_[row * n_scores_];
  }

 private:
  void plant();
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
  std::optional<Pool> pool_;
  std::unique_ptr<Structure> structure_;
  std::vector<double> scores_;
};

}  // namespace rpf
