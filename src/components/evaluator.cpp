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
        inside &= cell >= sums.lower[box][a];
        inside &= cell < sums.upper_edge(box, a);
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
  for (std::size_t sum = 0; sum < sums.size(); ++sum) total += total_weight(sums, sum);
  scale_ = Scale(total);
}

void Evaluator::add(std::size_t sum, const Axes& rows, Fixed* scores, Workers& workers) const {
  if (rows.n_rows() * (sums_.last(sum) - sums_.first(sum)) <= kFewPairs) {
    return compare_pairs(sums_, sum, scale_, rows.cells, scores);
  }
  std::call_once(built_[sum], [&] { indices_[sum] = make_index(sums_, sum, scale_, n_cells_); });
  indices_[sum]->evaluate(rows, scores, workers);
}

void Evaluator::each(Cells cells, std::span<const std::int32_t> which, double* values,
                     Workers& workers) const {
  const Axes rows(cells, n_cells_);
  const std::size_t length = cells.cols * n_scores();
  std::vector<std::vector<Fixed>> scores(workers.size(which.size()));
  workers.run(which.size(), [&](std::size_t i, std::size_t worker) {
    scores[worker].assign(length, 0);
    add(which[i], rows, scores[worker].data(), workers);
    std::ranges::transform(scores[worker], values + i * length,
                           [scale = scale_](Fixed score) { return scale.real(score); });
  });
}

void Evaluator::total(Cells cells, std::span<const std::int32_t> which, Matrix<const bool> unknown,
                      double* values, Workers& workers) const {
  const Axes rows(cells, n_cells_);
  const std::size_t length = cells.cols * n_scores();
  std::vector<std::vector<Fixed>> totals(workers.size(which.size()), std::vector<Fixed>(length));
  workers.run(which.size(), [&](std::size_t i, std::size_t worker) {
    std::vector<Fixed>& total = totals[worker];
    const std::vector<Fixed> before = unknown.data ? total : std::vector<Fixed>{};
    add(which[i], rows, total.data(), workers);
    for (const int k : unknown.data ? sums_.set(which[i]) : PredictorSet{}) {
      for (std::size_t row = 0, j = 0; row < cells.cols; ++row, j += n_scores()) {
        if (unknown[k][row]) std::copy_n(&before[j], n_scores(), &total[j]);
      }
    }
  });
  for (std::size_t j = 0; j < length; ++j) {
    Fixed sum = 0;
    for (const auto& total : totals) sum += total[j];
    values[j] = scale_.real(sum);
  }
}

}  // namespace rpf
