#include "bindings/arrays.hpp"
#include "components/classes.hpp"
#include "components/evaluator.hpp"
#include "components/locate.hpp"

namespace rpf::bindings {
namespace {

// Starting a thread takes longer than evaluating this few rows.
constexpr std::size_t kRowsForThreads = 16;

Array<Cell> cells_of(const std::vector<Array<double>>& cuts, const Array<double>& columns,
                     std::size_t nthreads) {
  const Matrix<const double> values = matrix_of(columns);
  require(values.rows == cuts.size(), "the rows have another number of predictors");
  std::vector<std::span<const double>> views;
  for (const auto& column_cuts : cuts) views.push_back(vector_of(column_cuts));
  Array<Cell> cells({values.rows, values.cols});
  released(values.cols < kRowsForThreads * 64 ? 1 : nthreads,
           [&, target = cells.mutable_data()](Workers& workers) {
             workers.run(views.size(), [&](std::size_t k, std::size_t) {
               locate(views[k], values.row(k), target + k * values.cols);
             });
           });
  return cells;
}

std::size_t n_columns(std::size_t n_scores, std::size_t n_classes) {
  require(n_classes == 0 || n_classes >= n_scores, "there are more scores than classes");
  return std::max(n_scores, n_classes);
}

Array<double> reported(const Array<double>& scores, std::size_t n_classes) {
  const auto [n_sums, n_rows, n_scores] = shape_of_three(scores);
  const std::size_t width = n_columns(n_scores, n_classes);
  Array<double> columns({n_sums, width, n_rows});
  for (std::size_t i = 0; i < n_sums; ++i) {
    report<double>({scores.data() + i * n_rows * n_scores, n_rows, n_scores}, n_classes,
                   std::identity{}, columns.mutable_data() + i * width * n_rows);
  }
  return columns;
}

py::tuple corners(const py::object& boxes, Array<Cell> n_cells) {
  const HeldBoxSums held(boxes, std::move(n_cells));
  const BoxSums& sums = held.view;
  require(sums.sets.cols <= Corners::kMostAxes, "the order is too high for corners");
  std::vector<std::optional<ScaledCorners>> parts(sums.size());
  released(1, [&](Workers& workers) {
    workers.run(sums.size(), [&](std::size_t sum, std::size_t) {
      const Scale scale(total_weight(sums, sum));
      parts[sum].emplace(ScaledCorners{sums.set(sum), Corners(sums, sum, scale), scale});
    });
  });
  return arrays_from(exported(std::move(parts), sums.weights.cols), false);
}

class HeldEvaluator {
 public:
  HeldEvaluator(const py::object& sums, Array<Cell> n_cells)
      : sums_(sums, std::move(n_cells)), evaluator_(sums_.view, sums_.n_cells) {}

  Array<double> each(const Array<Cell>& rows, const Array<std::int32_t>& chosen,
                     std::size_t n_classes, std::size_t nthreads) const {
    const Cells cells = checked_cells(rows, sums_.n_cells);
    const auto which = checked_choice(chosen);
    Array<double> values({which.size(), n_columns(evaluator_.n_scores(), n_classes), cells.cols});
    released(threads_for(cells, nthreads), [&, target = values.mutable_data()](Workers& workers) {
      evaluator_.each(cells, which, n_classes, target, workers);
    });
    return values;
  }

  Array<double> total(const Array<Cell>& rows, const Array<std::int32_t>& chosen,
                      const std::optional<Array<bool>>& marks, std::size_t nthreads) const {
    const Cells cells = checked_cells(rows, sums_.n_cells);
    const auto which = checked_choice(chosen);
    const auto unknown = matrix_of(marks, cells.rows, cells.cols);
    Array<double> values({cells.cols, evaluator_.n_scores()});
    released(threads_for(cells, nthreads), [&, target = values.mutable_data()](Workers& workers) {
      evaluator_.total(cells, which, unknown, target, workers);
    });
    return values;
  }

 private:
  static std::size_t threads_for(Cells cells, std::size_t nthreads) {
    return cells.cols < kRowsForThreads ? 1 : nthreads;
  }

  std::span<const std::int32_t> checked_choice(const Array<std::int32_t>& chosen) const {
    const auto which = vector_of(chosen);
    for (const std::int32_t sum : which) {
      require(sum >= 0 && std::cmp_less(sum, evaluator_.size()), "there is no such box sum");
    }
    return which;
  }

  HeldBoxSums sums_;
  Evaluator evaluator_;
};

}  // namespace

void bind_evaluating(py::module_& module) {
  module.def("locate", &cells_of);
  module.def("corners", &corners);
  module.def("reported", &reported);
  py::class_<HeldEvaluator>(module, "Evaluator")
      .def(py::init<const py::object&, Array<Cell>>())
      .def("each", &HeldEvaluator::each)
      .def("total", &HeldEvaluator::total);
}

}  // namespace rpf::bindings
