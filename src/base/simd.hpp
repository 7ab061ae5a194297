// Runs a loop with the widest vector instructions that pay on this processor.
#pragma once

#include <cstddef>
#include <cstring>

#if defined(__GNUC__)
#define RPF_PREFETCH(address) __builtin_prefetch(address)
#else
#define RPF_PREFETCH(address) static_cast<void>(address)
#endif

namespace rpf {

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)

template <class Loop>
__attribute__((target("avx2,bmi2,popcnt"), flatten)) auto with_avx2(const Loop& loop) {
  return loop();
}

// `loop` is compiled twice. Contraction is off in both copies, so they give the same bits.
template <class Loop>
auto vectorised(const Loop& loop) {
  const bool modern = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  return modern ? with_avx2(loop) : loop();
}

#else

template <class Loop>
auto vectorised(const Loop& loop) {
  return loop();
}

#endif

// `kCount` running sums side by side, a multiple of four. Each lane is added up on its own, so
// vectors change no rounding.
template <class T, std::size_t kCount>
class Lanes {
 public:
  explicit Lanes(const T* items) { std::memcpy(parts_, items, sizeof parts_); }

  void add(const T* items) {
    for (std::size_t i = 0; i < kCount / kPerPart; ++i) {
      Part part;
      std::memcpy(&part, items + i * kPerPart, sizeof part);
      parts_[i] += part;
    }
  }

  void store(T* items) const { std::memcpy(items, parts_, sizeof parts_); }

 private:
#if defined(__GNUC__)
  typedef T Part __attribute__((vector_size(4 * sizeof(T))));
#else
  using Part = T;
#endif
  static constexpr std::size_t kPerPart = sizeof(Part) / sizeof(T);

  Part parts_[kCount / kPerPart];
};

}  // namespace rpf
