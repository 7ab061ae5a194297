#include "grow/exact/losses/screen.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/simd.hpp"

namespace rpf {
namespace {

constexpr double kLargest = 32767;

// Up to this many rows, one pass that keeps running sums beats a loop for each threshold, whose
// end the processor cannot foresee.
constexpr std::size_t kFewRows = 96;
static_assert(kFewRows < Order::kManyValues);

// Adding 1.5 * 2^52 leaves the nearest whole number in the low bits of a double. The result is
// wrong beyond `kLargest`, which the caller checks.
inline std::int16_t rounded(double scaled) {
  return static_cast<std::int16_t>(std::bit_cast<std::uint64_t>(scaled + 0x1.8p52));
}

inline std::int32_t sum_of_four(const std::int16_t* rough, const Row* rows) {
  return (rough[rows[0]] + rough[rows[1]]) + (rough[rows[2]] + rough[rows[3]]);
}

inline std::int64_t sum_of(const std::int16_t* rough, const Row* row, const Row* end) {
  std::int64_t sum = 0;
  for (; end - row >= kRowsPerPage; row += 16) {
    RPF_PREFETCH(row + kRowsPerPage);
    sum += (sum_of_four(rough, row) + sum_of_four(rough, row + 4)) +
           (sum_of_four(rough, row + 8) + sum_of_four(rough, row + 12));
  }
  for (; end - row >= 8; row += 8) sum += sum_of_four(rough, row) + sum_of_four(rough, row + 4);
  // To avoid a branch, seven more rows are always read, and those beyond the end are masked.
  static constexpr std::int32_t kMasks[14] = {-1, -1, -1, -1, -1, -1, -1};
  const std::int32_t* const masks = kMasks + 7 - (end - row);
  for (std::size_t i = 0; i < 7; ++i) sum += rough[row[i]] & masks[i];
  return sum;
}

// How far the square root of a gain can be from its rough value. That root is the length of the
// vector (lower sum / sqrt(lower size), upper sum / sqrt(upper size)). Each scaled residual is
// rounded by at most 0.5, which moves the vector by at most 0.5 * sqrt(size). The further 0.05
// covers the float arithmetic here, and the last term the rounding of R's sums.
inline float root_error(float size) {
  return 0.55f * std::sqrt(size) + 8 * size * size * static_cast<float>(kLargest * 0x1p-53);
}

}  // namespace

Screen::Screen(const Problem& problem, std::span<const double> residuals, const Sides& sides)
    : residuals_(residuals), sides_(sides) {
  for (int k = 0; std::cmp_less(k, problem.n_predictors()); ++k) {
    (problem.lists_rows_once(k) ? rough_with_repeats_ : rough_).resize(residuals.size() + 1);
  }
}

void Screen::reset(const Bag& bag) {
  bag_ = bag;
  n_updates_due_ = bag.rows.size() / 2;
  rescale();
}

// Scales the largest residual to half the range, which leaves it room to double. The residuals
// shrink as the family grows, quickly at first, so this is repeated at growing intervals.
void Screen::rescale() {
  double largest = 0x1p-400;  // below this, scores underflow and tie, so all must be kept
  for (const Row row : bag_.rows)
    largest = std::max(largest, std::abs(residuals_[row]) * bag_.counts[row]);
  scale_ = kLargest / 2 / largest;
  n_updates_due_ = std::min(2 * n_updates_due_ + 1, 32 * bag_.rows.size());
  n_updated_ = 0;  // so that `update` does not rescale again
  update(bag_.rows);
  n_updated_ = 0;
}

void Screen::update(Rows rows) {
  bool overflows = false;
  const bool plain = !rough_.empty(), repeated = !rough_with_repeats_.empty();
  for (const Row row : rows) {
    const double scaled = residuals_[row] * scale_;
    const double with_repeats = repeated ? scaled * bag_.counts[row] : scaled;
    overflows |= std::abs(with_repeats) > kLargest;
    if (plain) rough_[row] = rounded(scaled);
    if (repeated) rough_with_repeats_[row] = rounded(with_repeats);
  }
  n_updated_ += rows.size();
  if (overflows || n_updated_ > n_updates_due_) rescale();
}

inline void Screen::add_up(const Trial& trial, const Threshold* thresholds) {
  const Order order = *trial.order;
  const std::int16_t* const rough = (order.once ? rough_with_repeats_ : rough_).data();
  const Row* const rows = order.rows;
  const std::uint32_t size = order.n_listed;
  RoughSums* const sums = sums_.data();
  const auto note = [&](std::size_t j, auto lower, auto total, auto below) {
    sums[j] = {static_cast<float>(lower), static_cast<float>(total - lower),
               static_cast<std::int32_t>(below), static_cast<std::int32_t>(order.size)};
  };
  if (size <= kFewRows) {
    std::array<std::int32_t, kFewRows + 1> running;
    std::int32_t sum = running[0] = 0;
    for (std::size_t first = 0; first < size; first += 16) {
      for (std::size_t i = first; i < first + 16; ++i) running[i + 1] = sum += rough[rows[i]];
    }
    for (std::size_t j = trial.first; j < trial.last; ++j) {
      const std::uint32_t value = thresholds[j].value, below = order.starts[value];
      note(j, running[order.listed(value, below)], running[size], below);
    }
    return;
  }
  std::int64_t sum = 0;
  const Row* from = rows;
  for (std::size_t j = trial.first; j < trial.last; ++j) {
    const std::uint32_t below = sides_.below(*trial.order, thresholds[j]);
    const Row* const to = rows + order.listed(thresholds[j].value, below);
    lower_[j] = sum += sum_of(rough, std::exchange(from, to), to);
    sums[j].below = static_cast<std::int32_t>(below);
  }
  sum += sum_of(rough, from, rows + size);
  for (std::size_t j = trial.first; j < trial.last; ++j) note(j, lower_[j], sum, sums[j].below);
}

void Screen::drop_losers(Trials& trials) {
  const std::span<Trial> list = trials.list();
  const auto thresholds = trials.thresholds();
  const std::size_t count = thresholds.size();
  if (sums_.size() < count) {
    sums_.resize(2 * count);
    best_possible_.resize(2 * count);
    lower_.resize(2 * count);
  }
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Row* const ahead = list[std::min(i + 2, list.size() - 1)].order->rows;
    for (std::size_t line = 1; line < 6; ++line) RPF_PREFETCH(ahead + 16 * line);
    add_up(list[i], thresholds.data());
  }

  // The largest lower bound on the square root of a gain. Floats that are not negative are ordered
  // as their bits, and the compiler vectorises a maximum of integers but not one of floats.
  const std::int32_t assured = vectorised([=, sums = sums_.data(), best = best_possible_.data()] {
    std::int32_t highest = 0;
    for (std::size_t j = 0; j < count; ++j) {
      const auto [lower, upper, below, size] = sums[j];
      const auto a = static_cast<float>(below), b = static_cast<float>(size - below);
      const float root = std::sqrt(lower * lower / a + upper * upper / b);
      const float error = root_error(a + b);
      best[j] = std::bit_cast<std::int32_t>(root + error);
      highest = std::max(highest, std::bit_cast<std::int32_t>(root - error));
    }
    return highest;
  });

  // Keep each trial with a threshold that may reach that bound.
  std::size_t n_kept = 0, next = 0;
  for (std::size_t j = 0; j < count; ++j) {
    if (best_possible_[j] < assured) continue;
    while (list[next].last <= j) ++next;
    j = list[next].last - 1;
    list[n_kept++] = list[next++];
  }
  trials.keep_first(n_kept);
}

}  // namespace rpf
