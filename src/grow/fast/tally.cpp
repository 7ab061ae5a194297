#include "grow/fast/tally.hpp"

#include <bit>

#include "base/simd.hpp"

#if defined(RPF_AVX2)
#include <immintrin.h>
#endif

namespace rpf::fast {
namespace {

constexpr std::size_t kProbesAtOnce = 6;

// For each probe, a gradient and a Hessian below each cut. Then those of all rows.
using Pairs = std::array<std::array<float, 2 * kCuts>, kProbesAtOnce + 1>;

// Every lane adds its rows in their order, and 0 for the others, so both forms give the same bits.
template <std::size_t kProbes>
void add_plainly(Lines lines, Piece piece, const Probe* probes, Pairs& result) {
  std::int32_t cuts[kProbes][kCuts];
  for (std::size_t j = 0; j < kProbes; ++j) std::ranges::copy(probes[j].cuts, cuts[j]);
  float sums[kProbes][2][kCuts] = {}, total[2] = {};
  for (const Row row : piece.rows) {
    lines.fetch(*piece.ahead++);
    const float* const terms = lines.terms(row);
    for (std::size_t j = 0; j < kProbes; ++j) {
      const std::int32_t rank = lines.ranks(row)[probes[j].predictor];
      for (std::size_t v = 0; v < 2; ++v) {
        const auto bits = std::bit_cast<std::int32_t>(terms[v]);
#pragma GCC unroll 1
        for (std::size_t t = 0; t < kCuts; ++t) {
          sums[j][v][t] += std::bit_cast<float>(bits & -std::int32_t{rank < cuts[j][t]});
        }
      }
    }
    total[0] += terms[0];
    total[1] += terms[1];
  }
  for (std::size_t j = 0; j < kProbes; ++j) {
    for (std::size_t i = 0; i < 2 * kCuts; ++i) result[j][i] = sums[j][i % 2][i / 2];
  }
  std::ranges::copy(total, result[kProbes].begin());
}

#if defined(RPF_AVX2)
template <std::size_t kProbes>
RPF_AVX2 void add_in_lanes(Lines lines, Piece piece, const Probe* probes, Pairs& result) {
  __m256i cuts[kProbes];
  __m256 sums[kProbes + 1] = {};
  std::size_t places[kProbes];
  for (std::size_t j = 0; j < kProbes; ++j) {
    const __m256i wide = _mm256_cvtepu16_epi64(_mm_loadu_si64(probes[j].cuts.data()));
    cuts[j] = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(wide, 0), 0);
    places[j] = lines.ranks_start + sizeof(Rank) * static_cast<std::size_t>(probes[j].predictor);
  }
  for (const Row row : piece.rows) {
    lines.fetch(*piece.ahead++);
    const std::byte* const line = lines.first + row * lines.stride;
    const __m256 pair = _mm256_castsi256_ps(_mm256_broadcastq_epi64(_mm_loadu_si64(line)));
    for (std::size_t j = 0; j < kProbes; ++j) {
      const __m256i rank = _mm256_set1_epi16(*reinterpret_cast<const Rank*>(line + places[j]));
      const __m256 is_below = _mm256_castsi256_ps(_mm256_cmpgt_epi16(cuts[j], rank));
      sums[j] = _mm256_add_ps(sums[j], _mm256_and_ps(is_below, pair));
    }
    sums[kProbes] = _mm256_add_ps(sums[kProbes], pair);
  }
  for (std::size_t j = 0; j <= kProbes; ++j) _mm256_storeu_ps(result[j].data(), sums[j]);
}
#endif

template <std::size_t kProbes = kProbesAtOnce>
void add(Lines lines, Piece piece, std::span<const Probe> probes, Pairs& result) {
  if constexpr (kProbes > 1) {
    if (probes.size() < kProbes) return add<kProbes - 1>(lines, piece, probes, result);
  }
#if defined(RPF_AVX2)
  if (has_avx2()) return add_in_lanes<kProbes>(lines, piece, probes.data(), result);
#endif
  add_plainly<kProbes>(lines, piece, probes.data(), result);
}

}  // namespace

void Tally::add_up(Lines lines, std::span<const Row> rows, std::span<Probe> probes) {
  sums_.assign(probes.size() * (kCuts + 1) * size_, 0);
  const bool are_pairs = size_ == 2;
  if (!are_pairs) {
    for (Probe& probe : probes) std::ranges::sort(probe.cuts);
  }
  for (std::size_t first = 0; first < rows.size(); first += kPieceRows) {
    const Piece piece = piece_of(rows, first);
    are_pairs ? add_pairs(lines, piece, probes) : add_vectors(lines, piece, probes);
  }
}

void Tally::add_pairs(Lines lines, Piece piece, std::span<const Probe> probes) {
  double* sum = sums_.data();
  Pairs pairs;
  for (std::size_t first = 0; first < probes.size(); first += kProbesAtOnce) {
    const auto some = probes.subspan(first, std::min(kProbesAtOnce, probes.size() - first));
    add(lines, piece, some, pairs);
    for (std::size_t j = 0; j < some.size(); ++j) {
      for (const float part : pairs[j]) *sum++ += part;
      *sum++ += pairs[some.size()][0];
      *sum++ += pairs[some.size()][1];
    }
  }
}

// With many scores, a row is added only to the interval between the cuts in which it lies.
void Tally::add_vectors(Lines lines, Piece piece, std::span<const Probe> probes) {
  between_.assign(sums_.size(), 0);
  with_width(size_ / 8, [&](auto n_vectors) {
    const std::size_t size = 8 * n_vectors;
    for (const Row row : piece.rows) {
      lines.fetch(*piece.ahead++);
      float* sums = between_.data();
      for (const Probe& probe : probes) {
        // The top bit of each cut survives the subtraction if the cut is above the rank.
        constexpr std::uint64_t kOnes = 0x0001'0001'0001'0001, kTops = kOnes << 15;
        const std::uint64_t ranks = kOnes * (lines.ranks(row)[probe.predictor] + 1u);
        const auto above = ((std::bit_cast<std::uint64_t>(probe.cuts) | kTops) - ranks) & kTops;
        add_items(sums + (kCuts - std::popcount(above)) * size, size, lines.terms(row));
        sums += (kCuts + 1) * size;
      }
    }
    for (std::size_t first = 0; first < sums_.size(); first += (kCuts + 1) * size) {
      float* const sums = &between_[first];
      for (std::size_t t = 0; t < kCuts; ++t) {
        add_items(sums + (t + 1) * size, size, sums + t * size);
      }
    }
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += between_[i];
  });
}

}  // namespace rpf::fast
