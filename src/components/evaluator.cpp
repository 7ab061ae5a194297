#include "components/evaluator.hpp"

namespace rpf {
namespace {

// So few pairs of a row and a box are compared before an index has been fetched from memory.
constexpr std::size_t kFewPairs = 32;

void compare_pairs(const BoxSums& sums, std::size_t sum, const Scale& scale, Cells cells,
                   Fixed* scores) {
  const auto set = sums.sets.row(sum);
  for (std::size_t row = 0; row < cells.cols; ++row, scores += sums.weights.cols) {
    for (std::size_t box = sums.first(sum); box < sums.last(sum); ++box) {
      bool inside = true;
      for (std::size_t a = 0; a < set.size() && set[a] >= 0; ++a) {
        const Cell cell = cells[set[a]][row];
        inside &= (cell >= sums.lower[box][a]) & (cell < sums.upper_edge(box, a));
      }
      for (std::size_t v = 0; v < sums.weights.cols; ++v) {
        scores[v] += scale.fixed(sums.weights[box][v]) & (0 - Fixed{inside});
      }
    }
  }
}

}  // namespace

Evaluator::Evaluator(BoxSums sums, std::span<const Cell> n_cells)
    : sums_(sums), n_cells_(n_cells), indices_(sums.size()), built_(sums.size()) {
  double total = 0;
  for (std::size_t sum = 0; sum < sums.size(); ++sum) {
    const double weight = total_weight(sums, sum);
    scales_.emplace_back(weight);
    total += weight;
  }
  total_scale_ = Scale(total);
}

// Calls `use(i, worker, scores)` with the scores of sum `which[i]`.
template <class Use>
void Evaluator::evaluate(Cells cells, std::span<const std::int32_t> which, Workers& workers,
                         Use use) const {
  if (cells.cols == 0) return;
  const Axes rows(cells, n_cells_);
  std::vector<std::vector<Fixed>> scores(workers.size(which.size()));
  workers.run(which.size(), [&](std::size_t i, std::size_t worker) {
    const auto sum = static_cast<std::size_t>(which[i]);
    scores[worker].assign(rows.n_rows() * n_scores(), 0);
    if (rows.n_rows() * (sums_.last(sum) - sums_.first(sum)) <= kFewPairs) {
      compare_pairs(sums_, sum, scales_[sum], cells, scores[worker].data());
    } else {
      std::call_once(built_[sum],
                     [&] { indices_[sum] = make_index(sums_, sum, scales_[sum], n_cells_); });
      indices_[sum]->evaluate(rows, scores[worker].data(), workers);
    }
    use(i, worker, std::span(scores[worker]));
  });
}

void Evaluator::each(Cells cells, std::span<const std::int32_t> which, double* values,
                     Workers& workers) const {
  evaluate(cells, which, workers, [&](std::size_t i, std::size_t, std::span<Fixed> scores) {
    const Scale scale = scales_[which[i]];
    std::ranges::transform(scores, values + i * scores.size(),
                           [=](Fixed score) { return scale.real(score); });
  });
}

void Evaluator::total(Cells cells, std::span<const std::int32_t> which, Matrix<const bool> unknown,
                      double* values, Workers& workers) const {
  const std::size_t length = cells.cols * n_scores();
  std::vector<std::vector<Fixed>> totals(workers.size(which.size()), std::vector<Fixed>(length));
  evaluate(cells, which, workers, [&](std::size_t i, std::size_t worker, std::span<Fixed> scores) {
    for (const int k : unknown.data ? sums_.set(which[i]) : PredictorSet{}) {
      for (std::size_t row = 0; row < cells.cols; ++row) {
        if (unknown[k][row]) std::fill_n(&scores[row * n_scores()], n_scores(), 0);
      }
    }
    const int shift = scales_[which[i]].shift_to(total_scale_);
    Fixed* const total = totals[worker].data();
    for (std::size_t j = 0; j < scores.size(); ++j) {
      total[j] += static_cast<Fixed>(static_cast<std::int64_t>(scores[j]) >> shift);
    }
  });
  for (std::size_t j = 0; j < length; ++j) {
    Fixed sum = 0;
    for (const auto& total : totals) sum += total[j];
    values[j] = total_scale_.real(sum);
  }
}

}  // namespace rpf
