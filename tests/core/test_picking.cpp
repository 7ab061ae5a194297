// Checks that this processor's picker agrees with the plain one, which other processors run.
#include <algorithm>
#include <cstdio>
#include <random>

#include "base/picking.hpp"

int main() {
  std::mt19937 engine(1);
  const auto word = [&] { return static_cast<std::uint32_t>(engine()); };
  int n_failed = 0;
  rpf::with_picker([&](auto picker) {
    for (int repeat = 0; repeat < 10000; ++repeat) {
      const std::uint32_t masks[] = {0, ~0u, word(), word() & word(), word() | word()};
      const std::uint32_t mask = masks[repeat % 5], bits = word();
      std::array<std::uint32_t, 32> items, plain;
      std::ranges::generate(items, word);
      std::uint32_t* const end = rpf::PlainPicker::items(items.data(), mask, plain.data());
      n_failed += picker.bits(bits, mask) != rpf::PlainPicker::bits(bits, mask) ||
                  !std::equal(plain.data(), end, items.data(),
                              picker.items(items.data(), mask, items.data()));
    }
  });
  std::printf("%d of 10000 masks failed\n", n_failed);
  return n_failed > 0;
}
