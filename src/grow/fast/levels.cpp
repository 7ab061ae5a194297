// Levels are ordered by their mean gradients, shrunk as random effects are. An order that is fitted
// to the rows makes even an idle factor look strong on them, so two things guard a factor of many
// levels. Without evidence of an effect, it keeps its given order. And a row of a level whose mean
// is unsure is placed by the other folds' rows, so the splits find only what carries over.
#include "grow/fast/levels.hpp"

#include <cmath>

namespace rpf::fast {
namespace {

constexpr std::size_t kFewLevels = 12;
constexpr double kLeastEvidence = 2;  // in standard errors
constexpr double kSure = 4;           // the variance of the effects over that of a level's mean

struct Sums {
  double gradient = 0;
  double hessian = 0;
};

// The combination of the scores in which the levels differ most, by power iteration.
std::vector<double> main_direction(const Table& table, int k, std::size_t n_levels, std::size_t n) {
  std::vector<double> direction(n, 1);
  if (n == 1) return direction;
  std::vector<double> sums(n_levels * n), counts(n_levels);
  for (Row row = 0; row < table.n_in_bag(); ++row) {
    const std::size_t level = table.lines.ranks(row)[k];
    ++counts[level];
    for (std::size_t v = 0; v < n; ++v) sums[level * n + v] += table.lines.terms(row)[v];
  }
  std::iota(direction.begin(), direction.end(), 0);
  for (int iteration = 0; iteration < 20; ++iteration) {
    std::vector<double> next(n);
    for (std::size_t level = 0; level < n_levels; ++level) {
      const double* const sum = &sums[level * n];
      const double along = std::inner_product(sum, sum + n, direction.begin(), 0.0);
      for (std::size_t v = 0; v < n; ++v) next[v] += sum[v] * along / (counts[level] + 1);
    }
    const double length =
        std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    if (!(length > 0)) break;
    for (std::size_t v = 0; v < n; ++v) direction[v] = next[v] / length;
  }
  return direction;
}

}  // namespace

std::vector<Cell> order_levels(const Problem& problem, int k, const Table& table,
                               const Loss& loss) {
  const Lines lines = table.lines;
  const std::size_t n_levels = problem.n_ranks(k), n_scores = problem.n_grown_scores();
  const std::vector<double> direction = main_direction(table, k, n_levels, n_scores);
  const auto fold_of = [&](Row row) {
    return problem.observations.inner_folds[table.original(row)];
  };
  std::vector<Sums> levels(n_levels), parts(n_levels * kInnerFolds);
  double squares = 0;
  for (Row row = 0; row < table.n_in_bag(); ++row) {
    Sums& part = parts[lines.ranks(row)[k] * kInnerFolds + fold_of(row)];
    double gradient = 0;
    for (std::size_t v = 0; v < n_scores; ++v) {
      gradient += direction[v] * lines.terms(row)[v];
      part.hessian += direction[v] * direction[v] * lines.terms(row)[loss.width + v];
    }
    part.gradient += gradient;
    squares += gradient * gradient;
  }

  // Different folds of a level share only its effect, so their products estimate the effects'
  // variance, whatever the weights and the groups.
  double mass = 0, products = 0, expected = 0, noise = 0;
  for (std::size_t level = 0; level < n_levels; ++level) {
    Sums& sum = levels[level];
    const auto folds = std::span(parts).subspan(level * kInnerFolds, kInnerFolds);
    double product = 0, pairs = 0, square = 0, squared = 0;
    for (const Sums& part : folds) {
      product += sum.gradient * part.gradient;
      pairs += sum.hessian * part.hessian;
      square += squared * part.gradient * part.gradient;
      squared += part.gradient * part.gradient;
      sum.gradient += part.gradient;
      sum.hessian += part.hessian;
    }
    const double weight = 1 / (sum.hessian + loss.penalty);
    mass += sum.hessian;
    products += weight * product;
    expected += weight * pairs;
    noise += weight * weight * square;
  }
  const bool are_many = n_levels > kFewLevels;
  std::vector<Cell> places(n_levels), order(n_levels);
  std::iota(order.begin(), order.end(), 0);
  if (are_many && !(products > kLeastEvidence * std::sqrt(noise))) return order;

  const double variance = products / expected;
  const double prior =
      are_many ? std::max(squares / mass - variance, 0.01 * variance) / variance : loss.penalty;
  const auto effect = [&](Sums sum) { return sum.gradient / (sum.hessian + prior); };
  std::ranges::stable_sort(order, {}, [&](Cell level) { return effect(levels[level]); });
  std::vector<double> effects;
  for (const Cell level : order) {
    places[level] = static_cast<Cell>(effects.size());
    effects.push_back(effect(levels[level]));
  }

  std::vector<Rank> part_places(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Sums sum = levels[i / kInnerFolds];
    part_places[i] = static_cast<Rank>(places[i / kInnerFolds]);
    if (!are_many || sum.hessian >= kSure * prior) continue;
    const double held_out =
        effect({sum.gradient - parts[i].gradient, sum.hessian - parts[i].hessian});
    auto nearest = std::lower_bound(effects.begin(), effects.end() - 1, held_out);
    if (nearest != effects.begin() && held_out - nearest[-1] < *nearest - held_out) --nearest;
    part_places[i] = static_cast<Rank>(nearest - effects.begin());
  }
  for (Row row = 0; row < table.n_rows(); ++row) {
    Rank& rank = lines.ranks(row)[k];
    rank = row < table.n_in_bag() ? part_places[rank * kInnerFolds + fold_of(row)]
                                  : static_cast<Rank>(places[rank]);
  }
  return places;
}

}  // namespace rpf::fast
