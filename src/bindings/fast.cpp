#include <string>
#include <utility>

#include "bindings/growth.hpp"
#include "grow/fast/family.hpp"

namespace rpf::bindings {
namespace {

using Optional = std::optional<Array<double>>;

fast::Settings settings_of(const py::object& given) {
  static const std::map<std::string, fast::LossKind> kLosses = {
      {"squared", fast::LossKind::kSquared},
      {"logit", fast::LossKind::kLogit},
      {"tweedie", fast::LossKind::kTweedie}};
  fast::Settings settings;
  const auto read = [&]<class T>(T& field, const char* name) {
    field = given.attr(name).cast<T>();
  };
  settings.loss = kLosses.at(given.attr("loss").cast<std::string>());
  read(settings.n_classes, "n_classes");
  read(settings.power, "power");
  read(settings.learning_rate, "learning_rate");
  read(settings.max_interaction, "max_interaction");
  read(settings.min_leaf_rows, "min_leaf_rows");
  read(settings.interaction_constraints, "interaction_constraints");
  read(settings.monotone, "monotone");
  read(settings.has_missing, "has_missing");
  read(settings.factors, "factors");
  read(settings.planted, "planted");
  read(settings.allowed_cuts, "allowed_cuts");
  return settings;
}

void check_settings(const fast::Settings& settings, Cells cells) {
  const std::size_t p = cells.rows;
  require(settings.learning_rate > 0 && settings.min_leaf_rows > 0 && settings.power >= 1 &&
              settings.power <= 2 && settings.monotone.size() == p &&
              settings.has_missing.size() == p,
          "a setting is out of range");
  require(settings.loss == fast::LossKind::kLogit ? settings.n_classes >= 2 : !settings.n_classes,
          "the loss does not fit the outcome");
  require(settings.n_classes <= 2 ||
              std::ranges::count(settings.monotone, 0) == std::ssize(settings.monotone),
          "several scores cannot be monotone");
  for (const PredictorSet& set : settings.interaction_constraints) check_set(set, p);
  for (const PredictorSet& set : settings.planted) check_set(set, p);
  check_set(settings.factors, p);
  for (const auto& [set, limits] : settings.allowed_cuts) {
    check_set(set, p);
    for (const auto& [k, cuts] : limits) {
      require(std::ranges::binary_search(set, k) && std::ranges::is_sorted(cuts) &&
                  (cuts.empty() || (cuts[0] > 0 && cuts.back() <= std::ranges::max(cells.row(k)))),
              "an allowed cut does not exist");
    }
  }
}

void check_observations(const fast::Observations& data, std::size_t n_rows, std::size_t n_classes) {
  require(n_rows > 0 && data.outcome.size() == n_rows && data.inner_folds.size() == n_rows,
          "the outcome does not fit the rows");
  for (const auto values : {data.outcome, data.weights, data.offset}) {
    require(values.empty() || values.size() == n_rows, "a vector does not fit the rows");
    check_finite(values);
  }
  const auto are_below = [](const auto& numbers, std::size_t end) {
    return std::ranges::all_of(numbers, [=](double k) { return k >= 0 && k + 1 <= end; });
  };
  require(!n_classes || are_below(data.outcome, n_classes), "a class number is out of range");
  require(are_below(data.inner_folds, fast::kInnerFolds), "a fold is out of range");
}

HeldGrower fast_grower(const Array<Cell>& ranks, const Array<double>& outcome,
                       const Optional& weights, const Optional& offset,
                       const Array<std::int32_t>& inner_folds, const py::object& given,
                       const Array<std::uint64_t>& seeds, const Array<std::uint8_t>& in_bag,
                       std::vector<std::int32_t> checkpoints, std::int32_t max_rounds) {
  const auto values = [](const Optional& array) {
    return array ? vector_of(*array) : std::span<const double>();
  };
  const fast::Observations data = {vector_of(outcome), values(weights), values(offset),
                                   vector_of(inner_folds)};
  fast::Settings settings = settings_of(given);
  const std::vector<Cell> n_cells(settings.monotone.size(), fast::kTop);
  const Cells cells = checked_cells(ranks, n_cells);
  check_observations(data, cells.cols, settings.n_classes);
  check_settings(settings, cells);
  const auto bags = matrix_of(in_bag);
  require(bags.rows > 0 && bags.rows == vector_of(seeds).size() && bags.cols == cells.cols,
          "the samples do not fit the rows");
  for (std::size_t family = 0; family < bags.rows; ++family) {
    require(std::ranges::max(bags.row(family)) == 1, "a sample is empty or has a row twice");
  }
  return {py::make_tuple(outcome, weights, offset, inner_folds),
          {std::make_unique<fast::FastEngine>(fast::Problem(cells, data, std::move(settings))),
           Samples::given(vector_of(seeds), bags), std::move(checkpoints), max_rounds}};
}

}  // namespace

void bind_fast(py::module_& module) { module.def("fast_grower", &fast_grower); }

}  // namespace rpf::bindings
