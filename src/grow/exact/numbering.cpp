#include "grow/exact/numbering.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rpf {
namespace {

// Fewer rows fit the cache as they are. More predictors take too long to copy.
constexpr std::size_t kFewestRows = 1 << 12, kMostPredictors = 100;

// Sorts the rows along a Z-order curve: the predictors take turns to give a bit of each row's code.
std::vector<Row> rows_by_similarity(const Problem& problem) {
  const std::size_t n_bits = std::min<std::size_t>(std::bit_width(problem.n_rows()), 20);
  std::vector<std::uint32_t> codes(problem.n_rows()), next(std::size_t{1} << n_bits);
  for (std::size_t bit = 0; bit < n_bits; ++bit) {
    const auto k = static_cast<int>(bit % problem.n_predictors());
    const std::uint64_t n_parts = 2u << bit / problem.n_predictors();
    const std::uint64_t per_key = (n_parts << 32) / static_cast<std::uint64_t>(problem.n_keys(k));
    const Cell* key = problem.keys(k);
    for (std::uint32_t& code : codes) code = 2 * code + (*key++ * per_key >> 32 & 1);
  }
  for (const std::uint32_t code : codes) ++next[code];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0u);
  std::vector<Row> rows(codes.size());
  for (Row row = 0; row < rows.size(); ++row) rows[next[codes[row]]++] = row;
  return rows;
}

}  // namespace

Numbering::Numbering(const Problem& source) : source_(source), problem_(source) {
  if (source.n_rows() >= kFewestRows && source.n_predictors() <= kMostPredictors) {
    by_similarity_ = rows_by_similarity(source);
  }
}

void Numbering::adopt(std::span<Row> sample) {
  if (by_similarity_.empty()) return;
  std::vector<Row> numbers(sample.size());
  for (const Row row : sample) numbers[row] = 1;
  originals_ = by_similarity_;
  std::stable_partition(originals_.begin(), originals_.end(),
                        [&](Row row) { return numbers[row] != 0; });
  for (Row row = 0; row < originals_.size(); ++row) numbers[originals_[row]] = row;
  for (Row& row : sample) row = numbers[row];
  problem_.take_rows(source_, originals_);
}

}  // namespace rpf
