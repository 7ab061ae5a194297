#include "forest/samples.hpp"

#include <algorithm>

namespace rpf {

Samples::Samples(std::span<const std::uint64_t> seeds, std::size_t n_rows, bool are_drawn)
    : seeds_(seeds.begin(), seeds.end()),
      n_rows_(n_rows),
      are_drawn_(are_drawn),
      in_bag_(seeds.size() * n_rows, are_drawn ? 0 : 1) {}

Samples Samples::bootstrap(std::span<const std::uint64_t> seeds, std::size_t n_rows) {
  return {seeds, n_rows, true};
}

Samples Samples::all_rows(std::span<const std::uint64_t> seeds, std::size_t n_rows) {
  return {seeds, n_rows, false};
}

Samples Samples::given(std::span<const std::uint64_t> seeds, Matrix<const std::uint8_t> in_bag) {
  Samples samples = all_rows(seeds, in_bag.cols);
  std::ranges::copy(in_bag.flat(), samples.in_bag_.begin());
  return samples;
}

Sample Samples::of(std::size_t family) {
  const auto n = static_cast<Row>(n_rows_);
  std::uint8_t* const counts = &in_bag_[family * n];
  Sample sample{family, std::vector<Row>(n), Stream(seeds_[family])};
  if (are_drawn_) {
    // A byte is enough: the chance that a row is drawn 256 times is below 1e-500.
    std::fill_n(counts, n, 0);
    for (Row& row : sample.rows) ++counts[row = sample.stream.integer(0, n)];
    return sample;
  }
  std::size_t size = 0;
  for (Row row = 0; row < n; size += counts[row++] > 0) sample.rows[size] = row;
  sample.rows.resize(size);
  return sample;
}

}  // namespace rpf
