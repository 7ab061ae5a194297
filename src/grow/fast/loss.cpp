// No row needs an exponential after the start: a step multiplies its odds or its mean.
#include "grow/fast/loss.hpp"

#include <array>
#include <cmath>

#include "base/simd.hpp"

namespace rpf::fast {
namespace {

// The penalties on a step: for a regression in rows, for counts in expected events.
constexpr double kPenalty = 15;
constexpr double kTwoClassPenalty = 3;
constexpr double kManyClassPenalty = 1;

// Terms stay between these, so that none overflows or becomes a slow subnormal number.
constexpr float kLeast = 1e-15f, kMost = 1e15f;

float bounded(float value) { return std::min(std::max(value, kLeast), kMost); }

// Rounding to single precision hides the last bit, in which platforms differ.
float exp_of(double value) { return static_cast<float>(std::exp(std::clamp(value, -34.0, 34.0))); }

// The sum of `term(row in the data)` over the sample.
template <class Term>
double sum_of(const Table& table, const Term& term) {
  double sum = 0;
  for (Row row = 0; row < table.n_in_bag(); ++row) sum += term(table.original(row));
  return sum;
}

// Gives the weights a mean of 1 in the sample.
auto relative_weights(const Table& table, const Observations& data) {
  const double scale = table.n_in_bag() / sum_of(table, [&](Row i) { return data.weight(i); });
  return [&data, scale](Row i) { return std::max<double>(data.weight(i) * scale, kLeast); };
}

// Terms: weight times residual, weight.
class Squared : public Loss {
 public:
  Squared() { largest_step = HUGE_VAL; }

  void start(const Table& table, const Observations& data) override {
    const auto weight = relative_weights(table, data);
    const auto target = [&](Row i) { return data.outcome[i] - data.shift(i); };
    const double first = target(table.original(0)), n = table.n_in_bag();
    const double mean =
        first + sum_of(table, [&](Row i) { return weight(i) / n * (target(i) - first); });
    const double spread = sum_of(table, [&](Row i) { return std::abs(target(i) - mean) / n; });
    constant = {mean};
    unit = spread > 0 ? spread : 1;
    penalty = kPenalty;
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      const Row i = table.original(row);
      table.lines.terms(row)[0] = static_cast<float>(weight(i) * ((target(i) - mean) / unit));
      table.lines.terms(row)[1] = static_cast<float>(weight(i));
    }
  }

  void step(Lines lines, std::span<const Row> rows, Division& division,
            const double* steps) const override {
    const float by[] = {static_cast<float>(steps[0]), static_cast<float>(steps[1])};
    division.deal(lines, rows, [&](Row row, std::size_t side) {
      float* const terms = lines.terms(row);
      terms[0] -= terms[1] * by[side];
    });
  }
};

// Further terms: the odds against the row's own class, and its weight, negative for the first.
class TwoClasses : public Loss {
 public:
  TwoClasses() { n_terms = 4; }

  void start(const Table& table, const Observations& data) override {
    const auto weight = relative_weights(table, data);
    constant = {log_odds(table, data, weight)};
    penalty = kTwoClassPenalty;
    const float plain[] = {exp_of(constant[0]), exp_of(-constant[0])};
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      const Row i = table.original(row);
      const double sign = data.outcome[i] > 0 ? 1 : -1;
      float* const terms = table.lines.terms(row);
      terms[3] = static_cast<float>(sign * weight(i));
      set(terms,
          data.offset.empty() ? plain[sign > 0] : exp_of(-sign * (constant[0] + data.shift(i))));
    }
  }

  void step(Lines lines, std::span<const Row> rows, Division& division,
            const double* steps) const override {
    const float by[] = {exp_of(-steps[0]), exp_of(steps[0]), exp_of(-steps[1]), exp_of(steps[1])};
    vectorised([&] {
      division.deal(lines, rows, [&](Row row, std::size_t side) {
        float* const terms = lines.terms(row);
        set(terms, terms[2] * by[2 * side + std::signbit(terms[3])]);
      });
    });
  }

 private:
  static void set(float* terms, float odds) {
    odds = bounded(odds);
    const float right = 1 / (1 + odds), gradient = terms[3] * odds * right;
    terms[0] = gradient;
    terms[1] = std::abs(gradient) * right;
    terms[2] = odds;
  }

  // Half a row of each class keeps the constant finite.
  static double log_odds(const Table& table, const Observations& data, const auto& weight) {
    const double n = table.n_in_bag();
    const double seconds = 0.5 + sum_of(table, [&](Row i) { return weight(i) * data.outcome[i]; });
    const double plain = static_cast<float>(std::log(seconds / (n + 1 - seconds)));
    if (data.offset.empty()) return plain;
    double level = plain - sum_of(table, [&](Row i) { return weight(i) * data.shift(i); }) / n;
    for (int iteration = 0; iteration < 8; ++iteration) {
      double slope = 0.25;
      const double expected = 0.5 + sum_of(table, [&](Row i) {
                                const double p = 1 / (1.0 + exp_of(-level - data.shift(i)));
                                slope += weight(i) * p * (1 - p);
                                return weight(i) * p;
                              });
      level += std::clamp((seconds - expected) / slope, -2.0, 2.0);
    }
    return level;
  }
};

// A score for each class, and only the Hessian's diagonal. Further terms: the probabilities, the
// weight and the class.
class ManyClasses : public Loss {
 public:
  explicit ManyClasses(std::size_t n_classes) : n_classes_(n_classes) {
    width = (n_classes + kLanes - 1) / kLanes * kLanes;
    n_terms = 3 * width + 2;
  }

  void start(const Table& table, const Observations& data) override {
    const auto weight = relative_weights(table, data);
    std::vector<double> counts(n_classes_, 0.5);
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      const Row i = table.original(row);
      counts[static_cast<std::size_t>(data.outcome[i])] += weight(i);
    }
    std::vector<float> by(width);
    for (std::size_t v = 0; v < n_classes_; ++v) {
      by[v] = exp_of(constant.emplace_back(static_cast<float>(std::log(counts[v]))));
    }
    penalty = kManyClassPenalty;
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      float* const terms = table.lines.terms(row);
      std::fill_n(terms + 2 * width, n_classes_, 1.0f);
      terms[3 * width] = static_cast<float>(weight(table.original(row)));
      terms[3 * width + 1] = static_cast<float>(data.outcome[table.original(row)]);
      multiply(terms, by.data(), width);
    }
  }

  void step(Lines lines, std::span<const Row> rows, Division& division,
            const double* steps) const override {
    std::vector<float> by(2 * width);
    for (std::size_t v = 0; v < n_classes_; ++v) {
      by[v] = exp_of(steps[v]);
      by[width + v] = exp_of(steps[n_classes_ + v]);
    }
    with_width(width / kLanes, [&](auto n_vectors) {
      division.deal(lines, rows, [&](Row row, std::size_t side) {
        multiply(lines.terms(row), &by[side * n_vectors * kLanes], n_vectors * kLanes);
      });
    });
  }

 private:
  static constexpr std::size_t kLanes = 4;

  static RPF_INLINE void multiply(float* __restrict terms, const float* __restrict by,
                                  std::size_t width) {
    float* const p = terms + 2 * width;
    std::array<float, kLanes> sums{};
    for (std::size_t v = 0; v < width; v += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += p[v + lane] * by[v + lane];
    }
    const float scale = 1 / ((sums[0] + sums[1]) + (sums[2] + sums[3])), weight = p[width];
    for (std::size_t v = 0; v < width; ++v) {
      const float share = p[v] * by[v] * scale + kLeast;
      p[v] = share;
      terms[v] = -weight * share;
      terms[width + v] = weight * share * std::abs(1 - share);
    }
    terms[static_cast<std::size_t>(p[width + 1])] += weight;
  }

  std::size_t n_classes_;
};

// With the mean m, the power q and the weight w, the further terms are w y m^(1-q) and w m^(2-q).
class Tweedie : public Loss {
 public:
  explicit Tweedie(double power) : power_(power) { n_terms = 4; }

  void start(const Table& table, const Observations& data) override {
    const auto weight = relative_weights(table, data);
    const double n = table.n_in_bag();
    const double centre = sum_of(table, [&](Row i) { return data.shift(i) / n; });
    const double mean = sum_of(table, [&](Row i) { return data.outcome[i] / n; });
    const double scale = mean > 0 ? mean : 1;
    double observed = 0, expected = 0;
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      const Row i = table.original(row);
      const double shift = data.shift(i) - centre;
      float* const terms = table.lines.terms(row);
      const double relative = data.outcome[i] / scale;
      const float falling = relative > 0 ? exp_of((1 - power_) * shift) : 0;
      observed += terms[2] = static_cast<float>(weight(i) * relative * falling);
      expected += terms[3] = static_cast<float>(weight(i) * exp_of((2 - power_) * shift));
    }
    // Half an event keeps the constant finite.
    if (observed == 0) observed = 0.5;
    constant = {static_cast<float>(std::log(observed / expected)) + std::log(scale) - centre};
    double squares = 0;
    for (Row row = 0; row < table.n_in_bag(); ++row) {
      float* const terms = table.lines.terms(row);
      set(terms, static_cast<float>(terms[2] * (n / observed)),
          static_cast<float>(terms[3] * (n / expected)), shares());
      squares += static_cast<double>(terms[0]) * terms[0];
    }
    // The Hessians now have a mean of 1, and rare events need as many more rows as they are rare.
    penalty = kPenalty * std::max(1.0, squares / n);
  }

  void step(Lines lines, std::span<const Row> rows, Division& division,
            const double* steps) const override {
    const float first[] = {exp_of((1 - power_) * steps[0]), exp_of((1 - power_) * steps[1])};
    const float second[] = {exp_of((2 - power_) * steps[0]), exp_of((2 - power_) * steps[1])};
    vectorised([&, of = shares()] {
      division.deal(lines, rows, [&](Row row, std::size_t side) {
        float* const terms = lines.terms(row);
        set(terms, terms[2] * first[side], terms[3] * second[side], of);
      });
    });
  }

 private:
  std::array<float, 2> shares() const {
    return {static_cast<float>(power_ - 1), static_cast<float>(2 - power_)};
  }

  static void set(float* terms, float observed, float expected, std::array<float, 2> shares) {
    terms[2] = observed = bounded(observed);
    terms[3] = expected = bounded(expected);
    terms[0] = observed - expected;
    terms[1] = shares[0] * observed + shares[1] * expected;
  }

  double power_;
};

}  // namespace

std::unique_ptr<Loss> loss_of(const Settings& settings) {
  if (settings.loss == LossKind::kSquared) return std::make_unique<Squared>();
  if (settings.loss == LossKind::kTweedie) return std::make_unique<Tweedie>(settings.power);
  if (settings.n_classes == 2) return std::make_unique<TwoClasses>();
  return std::make_unique<ManyClasses>(settings.n_classes);
}

}  // namespace rpf::fast
