#include "bindings/arrays.hpp"
#include "components/purifier.hpp"
#include "components/variance.hpp"

namespace rpf::bindings {
namespace {

using Weights = std::optional<Array<double>>;

std::span<const double> checked_weights(const Weights& array, std::size_t n_rows) {
  if (!array) return {};
  const auto weights = vector_of(*array);
  check_finite(weights);
  require(weights.size() == n_rows && n_rows > 0 && std::ranges::min(weights) >= 0 &&
              std::ranges::max(weights) > 1e-200,
          "the weights are not a mass for each row");
  return weights;
}

Array<double> variances(const Array<double>& scores, std::size_t n_classes, std::size_t nthreads,
                        const Weights& row_weights) {
  const auto shape = shape_of_three(scores);
  const std::size_t n_sums = shape[0], n_rows = shape[1], n_scores = shape[2];
  require(n_classes == 0 || n_classes >= n_scores, "there are more scores than classes");
  const auto weights = checked_weights(row_weights, n_rows);
  Array<double> result(static_cast<py::ssize_t>(n_sums));
  released(nthreads, [&, all = scores.data(), target = result.mutable_data()](Workers& workers) {
    workers.run(n_sums, [&](std::size_t i, std::size_t) {
      target[i] = variance({all + i * n_rows * n_scores, n_rows, n_scores}, n_classes, weights);
    });
  });
  return result;
}

class HeldOutOfBag {
 public:
  HeldOutOfBag(Array<std::uint8_t> in_bag, Array<Row> rows, Array<double> factors)
      : in_bag_(std::move(in_bag)),
        rows_(std::move(rows)),
        factors_(std::move(factors)),
        view_{matrix_of(in_bag_), vector_of(rows_), matrix_of(factors_)} {
    require(view_.factors.rows == view_.rows.size() && view_.factors.cols == 3 &&
                (view_.rows.empty() || std::ranges::max(view_.rows) < view_.in_bag.cols),
            "the rows out of bag do not fit their counts and factors");
  }

  const OutOfBag& view() const { return view_; }

  Array<double> mean_and_gap(const Array<double>& halves) const {
    const auto [n_halves, n_rows, n_scores] = shape_of_three(halves);
    require(n_halves == 2 && n_rows == view_.in_bag.cols, "an array has the wrong shape");
    Array<double> result({std::size_t{2}, view_.rows.size(), n_scores});
    view_.mean_and_gap(halves.data(), n_scores, result.mutable_data());
    return result;
  }

 private:
  Array<std::uint8_t> in_bag_;
  Array<Row> rows_;
  Array<double> factors_;
  OutOfBag view_;
};

class HeldPurifier {
 public:
  HeldPurifier(const py::object& trees, Array<std::int32_t> families, std::size_t n_families,
               Array<Cell> training, Array<Cell> n_cells, std::size_t nthreads,
               const Weights& row_weights)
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
      const auto of_tree = owners.subspan(view.first(tree), view.last(tree) - view.first(tree));
      require(of_tree.empty() || (std::ranges::is_sorted(of_tree) && of_tree.front() >= 0 &&
                                  std::cmp_less(of_tree.back(), n_families)),
              "the leaves of a tree are not in the order of their families");
    }
    const auto weights = checked_weights(row_weights, cells.cols);
    released(nthreads, [&](Workers& workers) {
      purifier_.emplace(view, owners, n_families, cells, trees_.n_cells, weights, workers);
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

  py::tuple values(const Request& request, const HeldOutOfBag* held, std::size_t nthreads,
                   const py::object& progress) const {
    const auto components = checked(request);
    const std::size_t n_rows = purifier_->n_rows(), n_scores = purifier_->n_scores();
    const OutOfBag oob = held ? held->view() : OutOfBag{};
    require(!held || (oob.in_bag.rows == purifier_->n_families() && oob.in_bag.cols == n_rows),
            "the in-bag counts are those of another forest");
    Array<double> means({components.size(), n_rows, n_scores});
    Array<double> left_out({components.size(), std::size_t{2}, oob.rows.size(), n_scores});
    released(
        nthreads,
        [&, all = means.mutable_data(), out_of_bag = left_out.mutable_data()](Workers& workers) {
          purifier_->values(components, oob, all, out_of_bag, workers);
        },
        progress);
    return py::make_tuple(means, left_out);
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

void bind_purifying(py::module_& module) {
  module.attr("MAX_PURIFIED_ORDER") = kMaxPurifiedOrder;
  module.def("variances", &variances, py::arg(), py::arg(), py::arg(),
             py::arg("weights") = py::none());
  py::class_<HeldOutOfBag>(module, "OutOfBag")
      .def(py::init<Array<std::uint8_t>, Array<Row>, Array<double>>())
      .def("mean_and_gap", &HeldOutOfBag::mean_and_gap);
  py::class_<HeldPurifier>(module, "Purifier")
      .def(py::init<const py::object&, Array<std::int32_t>, std::size_t, Array<Cell>, Array<Cell>,
                    std::size_t, const Weights&>(),
           py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("weights") = py::none())
      .def("sets", &HeldPurifier::sets)
      .def("own_cuts", &HeldPurifier::own_cuts)
      .def("corners", &HeldPurifier::corners)
      .def("values", &HeldPurifier::values)
      .def("form_values", &HeldPurifier::form_values);
}

}  // namespace rpf::bindings
