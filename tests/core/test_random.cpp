// The written-out random primitives against those of libstdc++, which R uses on Linux.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "random/selection.hpp"
#include "random/stream.hpp"

namespace {

bool draws_agree(std::uint64_t seed) {
  rpf::Stream ours(seed);
  std::mt19937_64 engine(seed);
  for (std::uint32_t i = 0; i < 5000; ++i) {
    const std::uint32_t width = 1 + (i * 2654435761u >> (1 + i % 31));
    if (ours.uniform() != std::uniform_real_distribution<double>()(engine)) return false;
    if (ours.integer(7, 7 + width) != std::uniform_int_distribution(7u, 6 + width)(engine)) {
      return false;
    }
  }
  return true;
}

// Small inputs, and those with many ties, also reach the selection by heap.
bool selections_agree(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  for (int repeat = 0; repeat < 5000; ++repeat) {
    const std::size_t size = 2 + engine() % (repeat % 50 == 0 ? 3000 : 30), nth = engine() % size;
    std::vector<rpf::Keyed> ours;
    for (std::uint32_t i = 0; i < size; ++i) {
      ours.push_back({static_cast<double>(engine() % (repeat % 3 == 0 ? 5 : 100000)), i});
    }
    auto theirs = ours;
    rpf::select_smallest(ours, nth);
    std::nth_element(theirs.begin(), theirs.begin() + nth, theirs.end(),
                     [](const rpf::Keyed& a, const rpf::Keyed& b) { return a.key < b.key; });
    if (!std::ranges::equal(ours, theirs, {}, &rpf::Keyed::entry, &rpf::Keyed::entry)) return false;
  }
  return true;
}

}  // namespace

int main() {
  int n_failed = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    n_failed += !draws_agree(seed * 0x9e3779b97f4a7c15) + !selections_agree(seed);
  }
  std::printf("%d passed, %d failed\n", 80 - n_failed, n_failed);
  return n_failed;
}
