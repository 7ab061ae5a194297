#include "bindings/growth.hpp"

#include <pybind11/functional.h>

#include <map>
#include <string>

#include "forest/history.hpp"
#include "grow/exact/family.hpp"

namespace rpf::bindings {
namespace {

Settings settings_of(const py::object& params, std::vector<PredictorSet> constraints) {
  static const std::map<std::string, SplitStructure> kStructures = {
      {"leaf", SplitStructure::kLeaf},
      {"leaf_binned", SplitStructure::kLeafBinned},
      {"tree_then_leaf", SplitStructure::kTreeThenLeaf},
      {"tree_then_all_leaves", SplitStructure::kTreeThenAllLeaves},
      {"target_tree_then_leaf", SplitStructure::kTargetTreeThenLeaf}};
  static const std::map<std::string, LossKind> kLosses = {{"L2", LossKind::kL2},
                                                          {"L1", LossKind::kL1},
                                                          {"logit", LossKind::kLogit},
                                                          {"exponential", LossKind::kExponential}};
  return {.max_interaction = params.attr("max_interaction").cast<std::size_t>(),
          .split_structure = kStructures.at(params.attr("split_structure").cast<std::string>()),
          .n_try_split_points = params.attr("n_try_split_points").cast<std::uint32_t>(),
          .share_candidates = params.attr("share_candidates").cast<double>(),
          .max_candidates = params.attr("max_candidates").cast<std::uint32_t>(),
          .split_decay_rate = params.attr("split_decay_rate").cast<double>(),
          .delete_leaves = params.attr("delete_leaves").cast<bool>(),
          .min_leaf_rows = params.attr("min_leaf_rows").cast<std::uint32_t>(),
          .interaction_constraints = std::move(constraints),
          .loss = kLosses.at(params.attr("loss").cast<std::string>()),
          .exact_step = params.attr("exact_step").cast<bool>(),
          .deterministic = params.attr("deterministic").cast<bool>(),
          .exact_draw = params.attr("exact_draw").cast<bool>()};
}

Problem checked_problem(const Array<Cell>& ranks, std::vector<bool> has_missing,
                        const Array<double>& outcome, std::size_t n_classes, Settings settings) {
  const auto y = vector_of(outcome);
  const std::vector<Cell> n_cells(has_missing.size(), static_cast<Cell>(y.size()));
  const Cells cells = checked_cells(ranks, n_cells);
  require(!y.empty() && cells.cols == y.size(), "the outcome does not fit the rows");
  require(cells.rows > 0, "there is no predictor");
  require(n_classes >= 2 || (n_classes == 0 && settings.loss == LossKind::kL2),
          "the loss does not fit the outcome");
  require(n_classes == 0 ||
              std::ranges::all_of(
                  y, [=](double k) { return k >= 0 && k <= static_cast<double>(n_classes - 1); }),
          "a class number is out of range");
  require(settings.min_leaf_rows > 0 && settings.n_try_split_points > 0 &&
              settings.max_candidates > 0 && settings.share_candidates > 0 &&
              settings.share_candidates <= 1 && settings.split_decay_rate >= 0,
          "a setting is out of range");
  for (const PredictorSet& set : settings.interaction_constraints) check_set(set, cells.rows);
  return {cells, std::move(has_missing), y, n_classes, std::move(settings)};
}

HeldGrower exact_grower(const Array<Cell>& cells, std::vector<bool> has_missing,
                        const Array<double>& outcome, std::size_t n_classes,
                        const py::object& params, std::vector<PredictorSet> constraints,
                        const Array<std::uint64_t>& seeds, std::vector<std::int32_t> checkpoints,
                        std::int32_t max_rounds) {
  Problem problem = checked_problem(cells, std::move(has_missing), outcome, n_classes,
                                    settings_of(params, std::move(constraints)));
  const auto sampled = problem.settings.deterministic ? Samples::all_rows : Samples::bootstrap;
  Samples samples = sampled(vector_of(seeds), problem.n_rows());
  return {py::make_tuple(cells, outcome),
          {std::make_unique<ExactEngine>(std::move(problem)), std::move(samples),
           std::move(checkpoints), max_rounds}};
}

void extend(HeldGrower& held, std::size_t n_families, std::int32_t n_rounds, std::size_t nthreads,
            const py::object& progress, const std::function<void()>& judge) {
  released(
      nthreads, [&](Workers& workers) { held.grower.extend(n_families, n_rounds, workers, judge); },
      progress);
}

Array<Cell> places_of(const HeldGrower& held) {
  const auto records = held.grower.records();
  std::vector<Cell> places;
  for (const FamilyRecord& record : records) {
    require(record.n_rounds > 0, "a family has not grown");
    places.insert(places.end(), record.places.begin(), record.places.end());
  }
  return array_from(std::move(places), {records.size(), records[0].places.size()});
}

py::tuple history_of(const HeldGrower& held, std::int32_t n_rounds) {
  const std::size_t n_scores = held.grower.n_scores();
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::int32_t> splits;
  std::vector<double> steps, roots;
  std::size_t most = 0;
  for (const FamilyRecord& record : held.grower.records()) {
    most += std::min<std::size_t>(record.splits.size(), n_rounds);
  }
  splits.reserve(4 * most);
  steps.reserve(2 * n_scores * most);
  for (const FamilyRecord& record : held.grower.records()) {
    require(record.n_rounds >= n_rounds && n_rounds > 0, "a family has not grown that far");
    const auto end = std::ranges::lower_bound(record.splits, n_rounds, {}, &Split::round);
    const std::span played(record.splits.begin(), end);
    for (const Split& split : played) {
      splits.insert(splits.end(), {split.round, split.slot, split.predictor, split.cut});
    }
    steps.insert(steps.end(), record.steps.data(),
                 record.steps.data() + played.size() * 2 * n_scores);
    roots.insert(roots.end(), record.root.begin(), record.root.end());
    offsets.push_back(offsets.back() + std::ssize(played));
  }
  const std::size_t n_families = offsets.size() - 1, n_splits = splits.size() / 4;
  return py::make_tuple(array_from(std::move(offsets), {n_families + 1}),
                        array_from(std::move(splits), {n_splits, 4}),
                        array_from(std::move(steps), {n_splits, 2 * n_scores}),
                        array_from(std::move(roots), {n_families, n_scores}));
}

History checked_history(const Array<std::int64_t>& offsets, const Array<std::int32_t>& splits,
                        const Array<double>& steps, const Array<double>& roots) {
  const History history{vector_of(offsets), matrix_of(splits), matrix_of(steps), matrix_of(roots)};
  check_offsets(history.offsets, history.roots.rows, history.splits.rows);
  require(history.splits.cols == 4 && history.steps.rows == history.splits.rows &&
              history.steps.cols == 2 * history.roots.cols && history.roots.cols > 0,
          "the arrays of the history do not fit each other");
  check_finite(history.steps.flat());
  check_finite(history.roots.flat());
  return history;
}

py::tuple lineage(const Array<std::int64_t>& offsets, const Array<std::int32_t>& splits,
                  const Array<double>& steps, const Array<double>& roots, bool delete_leaves) {
  const History history = checked_history(offsets, splits, steps, roots);
  Lineage found =
      released(1, [&](Workers& workers) { return lineage_of(history, delete_leaves, workers); });
  const std::size_t n_splits = history.splits.rows;
  return py::make_tuple(array_from(std::move(found.parents), {n_splits}),
                        array_from(std::move(found.replaces), {n_splits}).view("bool"),
                        array_from(std::move(found.orders), {n_splits}));
}

py::tuple leaves(const Array<std::int64_t>& offsets, const Array<std::int32_t>& splits,
                 const Array<double>& steps, const Array<double>& roots, bool delete_leaves,
                 const Array<Cell>& n_cells, const PredictorSet& factors,
                 const Array<Cell>& places) {
  History history = checked_history(offsets, splits, steps, roots);
  history.factors = factors;
  history.places = matrix_of(places);
  check_set(factors, vector_of(n_cells).size());
  std::size_t n_places = 0;
  for (const int k : factors) n_places += static_cast<std::size_t>(n_cells.at(k));
  require(history.places.rows == history.roots.rows && history.places.cols == n_places,
          "the orders of the levels do not fit the history");
  GrownLeaves grown = released(1, [&, ends = vector_of(n_cells)](Workers& workers) {
    return leaves_of(history, delete_leaves, ends, workers);
  });
  const std::size_t n_leaves = grown.families.size();
  return py::make_tuple(arrays_from(std::move(grown.trees), true),
                        array_from(std::move(grown.families), {n_leaves}));
}

}  // namespace

void bind_growth(py::module_& module) {
  py::class_<HeldGrower>(module, "Grower")
      .def(py::init(&exact_grower))
      .def("extend", &extend, py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("judge") = py::none())
      .def("release",
           [](HeldGrower& held, std::size_t nthreads) {
             released(nthreads, [&](Workers& workers) { held.grower.release(workers); });
           })
      .def("in_bag",
           [](const HeldGrower& held) {
             const auto counts = held.grower.samples().in_bag();
             return Array<std::uint8_t>({counts.rows, counts.cols}, counts.data);
           })
      .def("sums",
           [](const HeldGrower& held, std::size_t checkpoint) {
             const auto sums = held.grower.sums(checkpoint);
             require(!sums.empty(), "no family has reached that checkpoint");
             return Array<double>(
                 {std::size_t{2}, held.grower.samples().n_rows(), held.grower.n_scores()},
                 sums.data());
           })
      .def("forget", [](HeldGrower& held, std::size_t index) { held.grower.forget(index); })
      .def("places", &places_of)
      .def("history", &history_of);
  module.def("lineage", &lineage);
  module.def("leaves", &leaves);
}

}  // namespace rpf::bindings
