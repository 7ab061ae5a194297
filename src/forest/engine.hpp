// What a way of growing families has to supply, and what it leaves behind.
#pragma once

#include <memory>
#include <vector>

#include "base/workers.hpp"
#include "forest/samples.hpp"

namespace rpf {

// Its layout is that of a row of the history's `splits` array.
struct Split {
  std::int32_t round;  // from 0, never falling
  std::int32_t slot;
  std::int32_t predictor;
  Cell cut;
};

// What an engine keeps of a family between two stages of its growth.
struct Paused {
  virtual ~Paused() = default;
};

struct FamilyRecord {
  std::int32_t n_rounds = 0;
  std::vector<Split> splits;
  std::vector<double> steps;       // for each split, the lower half's and then the upper half's
  std::vector<double> root;        // the root's value as long as there is no split
  std::vector<Cell> places;        // its row of the history's array of that name
  std::unique_ptr<Paused> paused;  // without it, the family starts anew
};

// Gives a family its sample, which takes a pass over the rows.
using DrawSample = std::function<Sample()>;

// Grows one family at a time, on one thread.
class Workplace {
 public:
  virtual ~Workplace() = default;

  // Takes up a family: a new one if `paused` is null. `record` follows the growth.
  virtual void resume(FamilyRecord& record, std::unique_ptr<Paused> paused, const DrawSample& draw,
                      Workers& workers) = 0;

  // Plays until the record has `n_rounds` rounds.
  virtual void play(std::int32_t n_rounds, Workers& workers) = 0;

  // The rows that are not in the sample, in any order, and the family's scores for them, row by
  // row in that order.
  virtual std::vector<Row> out_of_bag_rows() const = 0;
  virtual void write_out_of_bag(double* scores) const = 0;

  // Leaves the family. The result should take at most `room` bytes, and may be null.
  virtual std::unique_ptr<Paused> pause(std::size_t room) = 0;
};

// The data and settings that all families share. It is read from several threads.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::size_t n_scores() const = 0;

  // Without `with_out_of_bag`, nobody asks it for out-of-bag scores.
  virtual std::unique_ptr<Workplace> workplace(bool with_out_of_bag) const = 0;
};

}  // namespace rpf
