#include "components/evaluator.hpp"

#include "components/classes.hpp"
#include "components/table.hpp"

namespace rpf {

Evaluator::Evaluator(BoxSums sums, std::span<const Cell> n_cells)
    : sums_(sums), n_cells_(n_cells), indices_(sums.size()) {
  double total = 0;
  for (std::size_t sum = 0; sum < sums.size(); ++sum) total += total_weight(sums, sum);
  scale_ = Scale(total);
}

const Index& Evaluator::index(std::size_t sum) const {
  return *indices_.get(sum, [&] { return make_index(sums_, sum, scale_, n_cells_); });
}

// Small sums go together, as many as have tables that fit the cache.
std::vector<std::span<const std::int32_t>> Evaluator::batches(
    std::span<const std::int32_t> which) const {
  constexpr std::size_t kMostBoxes = 1024;
  std::vector<std::span<const std::int32_t>> result;
  for (std::size_t first = 0, last = 0; first < which.size(); first = last) {
    for (std::size_t n_boxes = 0; last < which.size(); ++last) {
      n_boxes += 1 + sums_.last(which[last]) - sums_.first(which[last]);
      if (n_boxes > kMostBoxes && last > first) break;
    }
    result.push_back(which.subspan(first, last - first));
  }
  return result;
}

void Evaluator::each(Cells cells, std::span<const std::int32_t> which, std::size_t n_classes,
                     double* values, Workers& workers) const {
  const Axes rows(cells, n_cells_);
  const std::size_t n_values = cells.cols * std::max(n_classes, n_scores());
  std::vector<std::vector<Fixed>> scores(workers.size(which.size()));
  workers.run(which.size(), [&](std::size_t i, std::size_t worker) {
    std::vector<Fixed>& fixed = scores[worker];
    fixed.assign(cells.cols * n_scores(), 0);
    index(which[i]).evaluate(rows, fixed.data(), workers);
    vectorised([&, scale = scale_] {
      report<Fixed>(
          {fixed.data(), cells.cols, n_scores()}, n_classes,
          [=](Fixed score) { return scale.real(score); }, values + i * n_values);
    });
  });
}

void Evaluator::total(Cells cells, std::span<const std::int32_t> which, Matrix<const bool> unknown,
                      double* values, Workers& workers) const {
  const Axes rows(cells, n_cells_);
  const std::size_t length = cells.cols * n_scores();
  const auto work = batches(which);
  std::vector<std::vector<Fixed>> totals(workers.size(work.size()));
  for (auto& total : totals) total.resize(length);
  workers.run(work.size(), [&](std::size_t i, std::size_t worker) {
    std::vector<Fixed>& total = totals[worker];
    std::vector<const Table*> tables;
    tables.reserve(work[i].size());
    for (const std::int32_t sum : work[i]) {
      const Index& prepared = index(sum);
      if (prepared.as_table() && !unknown.data) {
        tables.push_back(prepared.as_table());
        continue;
      }
      const std::vector<Fixed> before = unknown.data ? total : std::vector<Fixed>{};
      prepared.evaluate(rows, total.data(), workers);
      for (const int k : unknown.data ? sums_.set(sum) : PredictorSet{}) {
        for (std::size_t row = 0, j = 0; row < cells.cols; ++row, j += n_scores()) {
          if (unknown[k][row]) std::copy_n(&before[j], n_scores(), &total[j]);
        }
      }
    }
    Table::add_all(tables, cells, total.data(), workers);
  });
  for (std::size_t j = 0; j < length; ++j) {
    Fixed sum = 0;
    for (const auto& total : totals) sum += total[j];
    values[j] = scale_.real(sum);
  }
}

}  // namespace rpf
