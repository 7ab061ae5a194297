#include "bindings/arrays.hpp"
#include "components/evaluator.hpp"
#include "components/locate.hpp"
#include "components/purifier.hpp"

namespace rpf::bindings {
namespace {

// Purifying a leaf takes 4^order steps.
constexpr std::size_t kMaxPurifiedOrder = 12;

// Starting a thread takes longer than evaluating this few rows.
constexpr std::size_t kRowsForThreads = 16;

Array<Cell> cells_of(const std::vector<Array<double>>& cuts, const Array<double>& columns) {
  const Matrix<const double> values = matrix_of(columns);
  require(values.rows == cuts.size(), "the rows have another number of predictors");
  std::vector<std::span<const double>> views;
  for (const auto& own : cuts) views.push_back(vector_of(own));
  Array<Cell> cells({values.rows, values.cols});
  released(1, [&, target = cells.mutable_data()](Workers& workers) {
    workers.run(views.size(), [&](std::size_t k, std::size_t) {
      locate(views[k], values.row(k), target + k * values.cols);
    });
  });
  return cells;
}

class HeldEvaluator {
 public:
  HeldEvaluator(const py::object& sums, Array<Cell> n_cells)
      : sums_(sums, std::move(n_cells)), evaluator_(sums_.view, sums_.n_cells) {}

  Array<double> each(const Array<Cell>& rows, const Array<std::int32_t>& chosen,
                     std::size_t nthreads) const {
    const Cells cells = checked_cells(rows, sums_.n_cells);
    const auto which = checked_choice(chosen);
    Array<double> values({which.size(), cells.cols, evaluator_.n_scores()});
    released(threads_for(cells, nthreads), [&, target = values.mutable_data()](Workers& workers) {
      evaluator_.each(cells, which, target, workers);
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

class HeldPurifier {
 public:
  HeldPurifier(const py::object& trees, Array<std::int32_t> families, std::size_t n_families,
               Array<Cell> training, Array<Cell> n_cells, std::size_t nthreads)
      : trees_(trees, std::move(n_cells)),
        families_(std::move(families)),
        training_(std::move(training)) {
    const BoxSums& view = trees_.view;
    const auto owners = vector_of(families_);
    const Cells cells = checked_cells(training_, trees_.n_cells);
    require(view.upper.data && owners.size() == view.lower.rows && cells.cols > 0 && n_families > 0,
            "the leaves do not fit their families and rows");
    require(view.sets.cols <= kMaxPurifiedOrder, "the order is too high to purify");
    for (std::size_t tree = 0; tree < view.size(); ++tree) {
      const auto own = owners.subspan(view.first(tree), view.last(tree) - view.first(tree));
      require(own.empty() || (std::ranges::is_sorted(own) && own.front() >= 0 &&
                              std::cmp_less(own.back(), n_families)),
              "the leaves of a tree are not in the order of their families");
    }
    released(nthreads, [&](Workers& workers) {
      purifier_.emplace(view, owners, n_families, cells, trees_.n_cells, workers);
    });
  }

  std::vector<PredictorSet> sets() const { return purifier_->sets(); }

  py::list own_cuts(const PredictorSet& set) const {
    check(set, {});
    py::list result;
    for (auto& cuts : purifier_->own_cuts(set)) {
      const std::size_t size = cuts.size();
      result.append(array_from(std::move(cuts), {size}));
    }
    return result;
  }

  using Request = std::vector<std::pair<PredictorSet, Form>>;

  py::tuple corners(const Request& request, std::size_t nthreads) const {
    const auto components = checked(request);
    return arrays_from(
        released(nthreads,
                 [&](Workers& workers) { return purifier_->corners(components, workers); }),
        false);
  }

  py::tuple values(const Request& request, const std::optional<Array<std::uint8_t>>& counts,
                   std::size_t nthreads, const py::object& progress) const {
    const auto components = checked(request);
    const std::size_t n_rows = purifier_->n_rows(), n_scores = purifier_->n_scores();
    const auto in_bag = matrix_of(counts, purifier_->n_families(), n_rows);
    Array<double> means({components.size(), n_rows, n_scores});
    Array<double> halves({counts ? components.size() : 0, std::size_t{2}, n_rows, n_scores});
    released(
        nthreads,
        [&, all = means.mutable_data(), out_of_bag = halves.mutable_data()](Workers& workers) {
          purifier_->values(components, in_bag, all, out_of_bag, workers);
        },
        progress);
    return py::make_tuple(means, halves);
  }

  Array<double> form_values(const std::vector<PredictorSet>& sets,
                            const std::vector<std::vector<Form>>& forms, std::size_t nthreads,
                            const py::object& progress) const {
    require(sets.size() == forms.size(), "each component needs its list of forms");
    std::size_t n_forms = 0;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      check(sets[i], {});
      for (const Form& form : forms[i]) check(sets[i], form);
      n_forms += forms[i].size();
    }
    Array<double> means({n_forms, purifier_->n_rows(), purifier_->n_scores()});
    released(
        nthreads,
        [&, target = means.mutable_data()](Workers& workers) {
          purifier_->form_values(sets, forms, target, workers);
        },
        progress);
    return means;
  }

 private:
  void check(const PredictorSet& set, const Form& form) const {
    check_set(set, trees_.n_cells.size());
    require(set.size() <= kMaxPurifiedOrder, "the order is too high to purify");
    for (const auto& [k, cuts] : form) {
      require(std::ranges::binary_search(set, k), "a coarse predictor is not in its component");
      check_set(cuts, static_cast<std::size_t>(trees_.n_cells[k]));
    }
  }

  std::vector<Component> checked(const Request& request) const {
    std::vector<Component> components;
    for (const auto& [set, form] : request) {
      check(set, form);
      components.push_back({set, form});
    }
    return components;
  }

  HeldBoxSums trees_;
  Array<std::int32_t> families_;
  Array<Cell> training_;
  std::optional<Purifier> purifier_;
};

}  // namespace

void bind_components(py::module_& module) {
  module.attr("MAX_PURIFIED_ORDER") = kMaxPurifiedOrder;
  module.def("locate", &cells_of);
  py::class_<HeldEvaluator>(module, "Evaluator")
      .def(py::init<const py::object&, Array<Cell>>())
      .def("each", &HeldEvaluator::each)
      .def("total", &HeldEvaluator::total);
  py::class_<HeldPurifier>(module, "Purifier")
      .def(py::init<const py::object&, Array<std::int32_t>, std::size_t, Array<Cell>, Array<Cell>,
                    std::size_t>())
      .def("sets", &HeldPurifier::sets)
      .def("own_cuts", &HeldPurifier::own_cuts)
      .def("corners", &HeldPurifier::corners)
      .def("values", &HeldPurifier::values)
      .def("form_values", &HeldPurifier::form_values);
}

}  // namespace rpf::bindings
