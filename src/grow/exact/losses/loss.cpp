#include "grow/exact/losses/loss.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/simd.hpp"

namespace rpf {
namespace {

// With the number of terms known, their sums stay in registers.
template <std::size_t kTerms>
void add_fixed(const double* terms, std::size_t stride, Rows rows, double* sums) {
  vectorised([=] {
    using V = Vector<double>;
    [=]<std::size_t... kPart>(std::index_sequence<kPart...>) {
      std::array running{V(sums + kPart * V::kLanes)...};
      for (const Row row : rows) {
        ((running[kPart].lanes += V(terms + row * stride + kPart * V::kLanes).lanes), ...);
      }
      (running[kPart].store(sums + kPart * V::kLanes), ...);
    }(std::make_index_sequence<kTerms / V::kLanes>());
  });
}

constexpr std::size_t kWidest = 32;
constexpr auto kAdders = []<std::size_t... kVectors>(std::index_sequence<kVectors...>) {
  return std::array{&add_fixed<4 * (kVectors + 1)>...};
}(std::make_index_sequence<kWidest / 4>());

}  // namespace

void add_terms(Matrix<const double> terms, Rows rows, double* sums) {
  if (terms.cols == 1) {
    double sum = *sums;
    for (const Row row : rows) sum += terms.data[row];
    *sums = sum;
    return;
  }
  for (std::size_t first = 0; first < terms.cols; first += kWidest) {
    const std::size_t count = std::min(kWidest, terms.cols - first);
    kAdders[count / 4 - 1](terms.data + first, terms.cols, rows, sums + first);
  }
}

}  // namespace rpf
