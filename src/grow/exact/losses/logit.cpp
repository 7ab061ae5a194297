#include "grow/exact/losses/logit.hpp"

#include <bit>

#include "grow/exact/losses/cholesky.hpp"

namespace rpf {
namespace {

constexpr int kMaxIterations = 60;

// The logarithm of 1 + sum of exp(scores) is `shift + log(denominator)`.
struct Normaliser {
  double shift, denominator;

  double log() const { return shift + std::log(denominator); }
};

inline Normaliser softmax(std::size_t size, const double* scores, double* probabilities) {
  const auto exp = [](double x) { return x == 0 ? 1 : std::exp(x); };
  double shift = 0;
  for (std::size_t v = 0; v < size; ++v) shift = std::max(shift, scores[v]);
  double denominator = exp(-shift);
  for (std::size_t v = 0; v < size; ++v) denominator += probabilities[v] = exp(scores[v] - shift);
  for (std::size_t v = 0; v < size; ++v) probabilities[v] /= denominator;
  return {shift, denominator};
}

// A Hessian entry for the exact step. As in R, its diagonal is rounded differently from
// `refresh`'s.
inline double curvature(const double* p, std::size_t v, std::size_t t) {
  return (v == t ? p[v] : 0) - p[v] * p[t];
}

inline double largest_magnitude(std::size_t size, const double* items) {
  double largest = 0;
  for (std::size_t v = 0; v < size; ++v) largest = std::max(largest, std::abs(items[v]));
  return largest;
}

}  // namespace

LogitLoss::LogitLoss(const Problem& problem)
    : PenalisedLoss(problem, problem.n_scores() + triangle(problem.n_scores())),
      n_pairs_(triangle(n_scores_)),
      mean_(n_scores_),
      shifted_(n_scores_),
      probabilities_(n_scores_),
      gradient_(n_scores_),
      hessian_(n_pairs_),
      group_stride_((1 + n_scores_ + n_pairs_ + 3) / 4 * 4),
      ahead_(n_scores_) {}

void LogitLoss::refresh(Row row) {
  double* const scores = terms_of(row);
  double* const gradient = scores + n_scores_;
  double* hessian = gradient + n_scores_;
  double* const p = probabilities_.data();
  softmax(n_scores_, scores, p);
  for (std::size_t v = 0; v < n_scores_; ++v) {
    gradient[v] = (class_of(row) == v + 1) - p[v];
    for (std::size_t t = 0; t < v; ++t) *hessian++ = -p[v] * p[t];
    *hessian++ = p[v] * (1 - p[v]);
  }
}

void LogitLoss::reset(const Bag& bag) {
  std::ranges::fill(terms_, 0);
  for (const Row row : bag.rows) refresh(row);
}

void LogitLoss::update(Rows rows, const double* step) {
  for (const Row row : rows) {
    for (std::size_t v = 0; v < n_scores_; ++v) terms_of(row)[v] += step[v];
    refresh(row);
  }
}

// The pseudo-row's Hessian never exceeds this matrix (Boehning's bound).
void LogitLoss::add_curvature_bound(double* hessian) const {
  for (std::size_t v = 0; v < n_scores_; ++v) {
    for (std::size_t t = 0; t <= v; ++t) *hessian++ += 0.5 * ((v == t) - class_share_);
  }
}

// Leaves the region's mean scores and its Newton system, factored and reduced, in the members.
PenalisedLoss::Assessment LogitLoss::assess(const Region& region) {
  double sum_of_means = 0;
  for (std::size_t v = 0; v < n_scores_; ++v)
    sum_of_means += mean_[v] = region.sums[v] / region.n_rows;
  const Normaliser normaliser = softmax(n_scores_, mean_.data(), probabilities_.data());
  for (std::size_t v = 0; v < n_scores_; ++v) {
    gradient_[v] = region.sums[n_scores_ + v] + (class_share_ - probabilities_[v]);
  }
  std::copy_n(region.sums + 2 * n_scores_, n_pairs_, hessian_.data());
  add_curvature_bound(hessian_.data());
  const double squares = factor_and_reduce(n_scores_, hessian_.data(), gradient_.data());
  return {-(squares / 2) + (-class_share_ * sum_of_means + normaliser.log()), region.n_rows};
}

void LogitLoss::best_step(const Region& region, Rows by_position, double* step) {
  std::fill_n(step, n_scores_, 0);
  const bool solvable = !std::isnan(assess(region).value);
  if (problem_.settings.exact_step) {
    group_rows(by_position);
    minimise(step);
  } else if (solvable) {
    substitute_back(n_scores_, hessian_.data(), gradient_.data());
    std::ranges::copy(gradient_, step);
  }
}

void LogitLoss::fit_root(const Region& all, Rows by_position, double* step) {
  if (!problem_.settings.exact_step) return fit(all, by_position, step);
  std::vector<double> counts(n_classes_);
  for (const Row row : by_position) ++counts[class_of(row)];
  for (std::size_t v = 0; v < n_scores_; ++v) {
    step[v] = std::log((counts[v + 1] + class_share_) / (counts[0] + class_share_));
  }
}

// The exact step spends its time on exponentials. Rows of the same class that no split has parted
// have equal ones, so a hash table groups them, and each group is computed once.
void LogitLoss::group_rows(Rows by_position) {
  constexpr Row kEmpty = ~Row{0};
  hashed_groups_.assign(std::bit_ceil(2 * by_position.size()), kEmpty);
  const std::size_t mask = hashed_groups_.size() - 1;
  group_leaders_.clear();
  group_of_position_.clear();
  for (const Row row : by_position) {
    const double* const scores = terms_of(row);
    const auto alike = [&](Row other) {
      return class_of(other) == class_of(row) &&
             std::equal(scores, scores + n_scores_, terms_of(other));
    };
    const std::uint64_t bits = std::bit_cast<std::uint64_t>(scores[0]) + class_of(row);
    std::size_t at = (bits * 0x9e3779b97f4a7c15) >> 32 & mask;
    while (hashed_groups_[at] != kEmpty && !alike(group_leaders_[hashed_groups_[at]])) {
      at = (at + 1) & mask;
    }
    if (hashed_groups_[at] == kEmpty) {
      hashed_groups_[at] = static_cast<Row>(group_leaders_.size());
      group_leaders_.push_back(row);
    }
    group_of_position_.push_back(hashed_groups_[at]);
  }
  group_terms_.resize(std::max(group_terms_.size(), group_leaders_.size() * group_stride_));
}

// The penalised loss after `step`. `sums` gets the rows' loss, gradient and Hessian there.
double LogitLoss::objective(const double* step, std::vector<double>& sums) {
  double* const p = probabilities_.data();
  for (std::size_t group = 0; group < group_leaders_.size(); ++group) {
    const Row row = group_leaders_[group];
    const std::size_t observed = class_of(row);
    for (std::size_t v = 0; v < n_scores_; ++v) shifted_[v] = terms_of(row)[v] + step[v];
    double* terms = &group_terms_[group * group_stride_];
    *terms++ =
        softmax(n_scores_, shifted_.data(), p).log() - (observed > 0 ? shifted_[observed - 1] : 0);
    for (std::size_t v = 0; v < n_scores_; ++v) *terms++ = p[v] - (observed == v + 1);
    for (std::size_t v = 0; v < n_scores_; ++v) {
      for (std::size_t t = 0; t <= v; ++t) *terms++ = curvature(p, v, t);
    }
  }
  sums.assign(group_stride_, 0);
  add_terms({group_terms_.data(), group_leaders_.size(), group_stride_}, group_of_position_,
            sums.data());
  double sum_of_means = 0;
  for (std::size_t v = 0; v < n_scores_; ++v) sum_of_means += shifted_[v] = mean_[v] + step[v];
  return sums[0] - class_share_ * sum_of_means + softmax(n_scores_, shifted_.data(), p).log();
}

// Leaves the direction in `gradient_`, and returns the squared Newton decrement.
double LogitLoss::newton_direction(const double* step, const std::vector<double>& sums) {
  double* const p = probabilities_.data();
  for (std::size_t v = 0; v < n_scores_; ++v) shifted_[v] = mean_[v] + step[v];
  softmax(n_scores_, shifted_.data(), p);
  double decrement = std::nan("");
  for (int attempt = 0; attempt < 2 && std::isnan(decrement); ++attempt) {
    std::copy_n(&sums[1 + n_scores_], n_pairs_, hessian_.data());
    for (std::size_t v = 0; v < n_scores_; ++v) {
      gradient_[v] = sums[1 + v] + (p[v] - class_share_);
      for (std::size_t t = 0; t <= v && attempt == 0; ++t) {
        hessian_[triangle(v, t)] += curvature(p, v, t);
      }
    }
    if (attempt == 1) add_curvature_bound(hessian_.data());
    decrement = factor_and_reduce(n_scores_, hessian_.data(), gradient_.data());
  }
  substitute_back(n_scores_, hessian_.data(), gradient_.data());
  return decrement;
}

// Newton's method with a backtracking line search.
void LogitLoss::minimise(double* step) {
  const double* const direction = gradient_.data();
  double loss = objective(step, sums_here_);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const double decrement = newton_direction(step, sums_here_);
    if (!std::isfinite(decrement)) return;
    if (decrement <= 1e-10 * (1 + std::abs(loss))) {
      // The loss would round away a gain this small, so skip the line search.
      for (std::size_t v = 0; v < n_scores_; ++v) step[v] -= direction[v];
      const double size = largest_magnitude(n_scores_, step);
      if (largest_magnitude(n_scores_, direction) <= 1e-14 * (1 + size)) return;
      objective(step, sums_here_);
      continue;
    }
    double length = 1, loss_ahead = loss;
    for (int halving = 0; halving < kMaxIterations; ++halving, length /= 2) {
      for (std::size_t v = 0; v < n_scores_; ++v) ahead_[v] = step[v] - length * direction[v];
      loss_ahead = objective(ahead_.data(), sums_ahead_);
      if (loss_ahead <= loss - 0.25 * length * decrement) break;
    }
    if (!(loss_ahead < loss)) return;
    std::ranges::copy(ahead_, step);
    loss = loss_ahead;
    sums_here_.swap(sums_ahead_);
  }
}

}  // namespace rpf
