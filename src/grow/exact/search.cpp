#include "grow/exact/search.hpp"

#include <algorithm>

namespace rpf {

Search::Search(Loss& loss, Sides& sides)
    : loss_(loss),
      sides_(sides),
      terms_(loss.terms()),
      total_(terms_.cols),
      bin_(terms_.cols),
      winning_sums_(2 * terms_.cols) {}

// Fills `total_` and `side_sums_` for one trial, adding in the order that R does.
void Search::add_up(const Trial& trial, std::span<const Threshold> thresholds) {
  const Order& order = *trial.order;
  const std::size_t width = terms_.cols;
  side_sums_.assign(2 * width * thresholds.size(), 0);
  const Matrix<double> sums{side_sums_.data(), 2 * thresholds.size(), width};
  std::ranges::fill(total_, 0);

  if (trial.sums == Sums::kDirect) {
    for (std::size_t j = 0; j < thresholds.size(); ++j) {
      const auto [lower, upper] = sides_.by_position(order, thresholds[j]);
      add_terms(terms_, lower, sums[2 * j]);
      add_terms(terms_, upper, sums[2 * j + 1]);
    }
    for (std::size_t t = 0; t < width; ++t) total_[t] = sums[0][t] + sums[1][t];
    return;
  }

  const Row* const sorted = sides_.sorted(order);
  std::uint32_t done = 0, n_bins = 0;
  const auto advance = [&](std::uint32_t end) {
    while (done < end) {
      const std::uint32_t next = trial.sums == Sums::kBinned ? order.starts[++n_bins] : end;
      const Rows rows{sorted + done, sorted + next};
      if (trial.sums == Sums::kBinned) {
        std::ranges::fill(bin_, 0);
        add_terms(terms_, rows, bin_.data());
        for (std::size_t t = 0; t < width; ++t) total_[t] += bin_[t];
      } else {
        add_terms(terms_, rows, total_.data());
      }
      done = next;
    }
  };
  for (std::size_t j = 0; j < thresholds.size(); ++j) {
    advance(sides_.below(order, thresholds[j]));
    std::ranges::copy(total_, sums[2 * j]);
  }
  advance(order.size);
  for (std::size_t j = 0; j < thresholds.size(); ++j) {
    for (std::size_t t = 0; t < width; ++t) sums[2 * j + 1][t] = total_[t] - sums[2 * j][t];
  }
}

std::optional<Winner> Search::best(Trials& trials) {
  loss_.screen(trials);
  const std::size_t width = terms_.cols;
  std::optional<Winner> winner;
  double lowest = kVoid;
  for (const Trial& trial : trials.list()) {
    const Order& order = *trial.order;
    const auto thresholds = trials.thresholds(trial);
    add_up(trial, thresholds);
    const double size = order.size;
    const double leaf_value = loss_.leaf_value({total_.data(), size});
    for (std::size_t j = 0; j < thresholds.size(); ++j) {
      if (j > 0 && thresholds[j].value == thresholds[j - 1].value) continue;
      const double* const sums = &side_sums_[2 * j * width];
      const double below = sides_.below(order, thresholds[j]);
      const double score = loss_.score(
          {{sums, below}, {sums + width, size - below}, leaf_value, order, thresholds[j]});
      if (!(score < lowest)) continue;
      lowest = score;
      std::copy_n(sums, 2 * width, winning_sums_.data());
      winner = {trial.entry,
                order.slot,
                order.predictor,
                sides_.cut(order, thresholds[j]),
                {winning_sums_.data(), below},
                {winning_sums_.data() + width, size - below}};
    }
  }
  return winner;
}

}  // namespace rpf
