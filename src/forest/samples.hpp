// Who is in which family's sample.
#pragma once

#include <vector>

#include "base/types.hpp"
#include "random/stream.hpp"

namespace rpf {

struct Sample {
  std::size_t family;
  std::vector<Row> rows;  // with repeats: as drawn in a bootstrap, and else ascending
  Stream stream;          // from the family's seed, after the bootstrap's draws
};

class Samples {
 public:
  // R's bootstrap from each family's seed.
  static Samples bootstrap(std::span<const std::uint64_t> seeds, std::size_t n_rows);
  static Samples all_rows(std::span<const std::uint64_t> seeds, std::size_t n_rows);
  // `in_bag` has a row of zeros and ones for each seed.
  static Samples given(std::span<const std::uint64_t> seeds, Matrix<const std::uint8_t> in_bag);

  std::size_t n_families() const { return seeds_.size(); }
  std::size_t n_rows() const { return n_rows_; }

  // Several threads may ask at once, for different families.
  Sample of(std::size_t family);

  // How often each family has each row. A bootstrap sample is entered once it has been drawn.
  Matrix<const std::uint8_t> in_bag() const { return {in_bag_.data(), n_families(), n_rows_}; }

 private:
  Samples(std::span<const std::uint64_t> seeds, std::size_t n_rows, bool are_drawn);

  std::vector<std::uint64_t> seeds_;
  std::size_t n_rows_;
  bool are_drawn_;
  std::vector<std::uint8_t> in_bag_;
};

}  // namespace rpf
