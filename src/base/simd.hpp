// Runs a loop with the widest vector instructions that pay on this processor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#if defined(__GNUC__)
#define RPF_PREFETCH(address) __builtin_prefetch(address)
#define RPF_INLINE __attribute__((always_inline)) inline
#define RPF_NOINLINE __attribute__((noinline))
#else
#define RPF_PREFETCH(address) static_cast<void>(address)
#define RPF_INLINE inline
#define RPF_NOINLINE
#endif

namespace rpf {

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
#define RPF_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

// Setting the variable forces the path that other processors take, so that it can be tested.
inline const bool kHasAvx2 =
    (__builtin_cpu_init(), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                               !std::getenv("RANDPLANTFOR_NO_AVX2"));

inline bool has_avx2() { return kHasAvx2; }

template <class Loop>
RPF_AVX2 __attribute__((flatten)) auto with_avx2(const Loop& loop) {
  return loop();
}

// `loop` is compiled twice. Contraction is off in both copies, so they give the same bits.
template <class Loop>
auto vectorised(const Loop& loop) {
  return has_avx2() ? with_avx2(loop) : loop();
}

#else

inline bool has_avx2() { return false; }

template <class Loop>
auto vectorised(const Loop& loop) {
  return loop();
}

#endif

// A few items at a time where the compiler has vector types, else one. Each lane is computed on its
// own, so vectors change no rounding.
template <class T>
struct Vector {
#if defined(__GNUC__)
  typedef T Type __attribute__((vector_size(32)));
#else
  using Type = T;
#endif
  static constexpr std::size_t kLanes = sizeof(Type) / sizeof(T);

  explicit Vector(const T* items) { std::memcpy(&lanes, items, sizeof lanes); }
  void store(T* items) const { std::memcpy(items, &lanes, sizeof lanes); }

  Type lanes;
};

// Calls `loop` with a count, which up to `kMost` is a constant in a copy of `loop` for itself.
template <std::size_t kMost, std::size_t kCount = 1, class Loop>
auto with_constant(std::size_t count, const Loop& loop) {
  if constexpr (kCount > kMost) {
    return loop(count);
  } else {
    if (count == kCount) return loop(std::integral_constant<std::size_t, kCount>());
    return with_constant<kMost, kCount + 1>(count, loop);
  }
}

// The same for the width of a vectorised loop.
template <class Loop>
void with_width(std::size_t width, const Loop& loop) {
  with_constant<8>(width, [&](auto constant) { vectorised([&] { loop(constant); }); });
}

// Adds `width` items of each source to those of `target`.
template <class T, class... Source>
RPF_INLINE void add_items(T* target, std::size_t width, const Source*... sources) {
  using V = Vector<T>;
  std::size_t i = 0;
  for (; i + V::kLanes <= width; i += V::kLanes) {
    V sums(target + i);
    sums.lanes += (V(sources + i).lanes + ...);
    sums.store(target + i);
  }
  for (; i < width; ++i) target[i] += (sources[i] + ...);
}

// Adds `amount` to the items from `first` on, of `kCount` in all, without a branch.
template <std::size_t kCount>
inline void add_from_lane(std::uint64_t* items, std::size_t first, std::uint64_t amount) {
  using V = Vector<std::uint64_t>;
  static constexpr auto kMasks = [] {
    std::array<std::uint64_t, 2 * kCount> masks{};
    for (std::size_t i = kCount; i < 2 * kCount; ++i) masks[i] = ~std::uint64_t{0};
    return masks;
  }();
  for (std::size_t i = 0; i < kCount; i += V::kLanes) {
    V sums(items + i);
    sums.lanes += V(&kMasks[kCount - first + i]).lanes & amount;
    sums.store(items + i);
  }
}

}  // namespace rpf
