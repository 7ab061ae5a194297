// Picks the bits or items that a mask of 32 selects, and closes the gaps between them.
#pragma once

#include <bit>

#include "base/simd.hpp"

#if defined(RPF_AVX2)
#include <immintrin.h>
#endif

namespace rpf {

struct PlainPicker {
  static std::uint32_t bits(std::uint32_t source, std::uint32_t mask) {
    std::uint32_t picked = 0;
    for (unsigned place = 0; mask != 0; mask &= mask - 1) {
      picked |= (source >> std::countr_zero(mask) & 1) << place++;
    }
    return picked;
  }

  // Returns the end of the picked items, and may write on up to the 32nd. `target` may be
  // `source`, or lie before it.
  static std::uint32_t* items(const std::uint32_t* source, std::uint32_t mask,
                              std::uint32_t* target) {
    for (; mask != 0; mask &= mask - 1) *target++ = source[std::countr_zero(mask)];
    return target;
  }
};

#if defined(RPF_AVX2)

struct Avx2Picker {
  // Before Zen 3, AMD's processors run `pext` as microcode, which is slower than the plain loop.
  const bool has_slow_pext = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");

  RPF_AVX2 std::uint32_t bits(std::uint32_t source, std::uint32_t mask) const {
    return has_slow_pext ? PlainPicker::bits(source, mask) : _pext_u32(source, mask);
  }

  RPF_AVX2 static std::uint32_t* items(const std::uint32_t* source, std::uint32_t mask,
                                       std::uint32_t* target) {
    for (std::size_t first = 0; first < 32; first += 8) {
      const std::uint32_t byte = mask >> first & 255;
      const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadu_si64(kLanes[byte].data()));
      const __m256i eight = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + first));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(target),
                          _mm256_permutevar8x32_epi32(eight, lanes));
      target += std::popcount(byte);
    }
    return target;
  }

 private:
  // For each mask of eight, the lanes that it selects.
  static constexpr auto kLanes = [] {
    std::array<std::array<std::uint8_t, 8>, 256> lanes{};
    for (std::size_t mask = 0; mask < 256; ++mask) {
      for (std::uint8_t lane = 0, count = 0; lane < 8; ++lane) {
        if (mask >> lane & 1) lanes[mask][count++] = lane;
      }
    }
    return lanes;
  }();
};

#endif

// Calls `loop` with the fastest picker that this processor can run.
template <class Loop>
void with_picker(const Loop& loop) {
#if defined(RPF_AVX2)
  if (has_avx2()) return with_avx2([&] { loop(Avx2Picker{}); });
#endif
  loop(PlainPicker{});
}

}  // namespace rpf
