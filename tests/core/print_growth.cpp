// Prints fingerprints of what both engines grow on simulated rows, to compare between platforms.
#include <cstdio>
#include <string>

#include "forest/grower.hpp"
#include "grow/exact/family.hpp"
#include "grow/fast/family.hpp"

namespace {

using namespace rpf;

constexpr std::size_t kRows = 5000, kFamilies = 2;
constexpr std::int32_t kRounds = 300;
constexpr std::uint64_t kSeeds[kFamilies] = {1, 2};

// The first predictor has no ties, the second has missing values and the last serves as a factor.
constexpr std::uint32_t kCells[] = {kRows, 2000, 300, 2, 12};
constexpr std::size_t kPredictors = std::size(kCells);

// Made by plain arithmetic, which is the same everywhere.
struct Data {
  Data() {
    Stream stream(0);
    for (std::size_t row = 0; row < kRows; ++row) {
      double x[kPredictors];
      for (std::size_t k = 0; k < kPredictors; ++k) {
        const auto cell = k == 0 ? row * 7 % kRows : stream.integer(0, kCells[k]);
        cells[k * kRows + row] = k == 1 && cell % 5 == 0 ? 0 : static_cast<Cell>(cell);
        x[k] = static_cast<double>(cell) / kCells[k];
      }
      const double signal = x[0] + 2 * x[1] * x[3] + x[2] * x[2] + cells[4 * kRows + row] % 3;
      amounts.push_back(signal + stream.uniform());
      weights.push_back(0.5 + stream.uniform());
      offset.push_back(stream.uniform() / 4);
      folds.push_back(static_cast<std::int32_t>(row % fast::kInnerFolds));
      for (std::size_t b = 0; b < kFamilies; ++b) in_bag[b * kRows + row] = row / 5 % 5 != b;
    }
  }

  std::vector<double> outcome(std::size_t n_classes) const {
    std::vector<double> y = amounts;
    if (n_classes > 0) {
      for (double& value : y)
        value = static_cast<double>(static_cast<std::size_t>(value) % n_classes);
    }
    return y;
  }

  Cells view() const { return {cells.data(), kPredictors, kRows}; }

  const std::vector<bool> has_missing = {false, true, false, false, false};
  std::vector<Cell> cells = std::vector<Cell>(kPredictors * kRows);
  std::vector<std::uint8_t> in_bag = std::vector<std::uint8_t>(kFamilies * kRows);
  std::vector<double> amounts, weights, offset;
  std::vector<std::int32_t> folds;
};

template <class Item>
unsigned fingerprint(std::span<const Item> items, unsigned hash = 0) {
  for (const std::byte byte : std::as_bytes(items)) hash = (hash ^ unsigned(byte)) * 16777619;
  return hash;
}

void print(const std::string& name, std::unique_ptr<const Engine> engine, Samples samples) {
  Grower grower(std::move(engine), std::move(samples), {kRounds}, kRounds);
  Workers workers(1, [](double) {});
  grower.extend(kFamilies, kRounds / 2, workers);
  grower.extend(kFamilies, kRounds, workers);
  std::size_t n_splits = 0;
  unsigned splits = 0, steps = 0;
  for (const FamilyRecord& record : grower.records()) {
    n_splits += record.splits.size();
    splits = fingerprint<Split>(record.splits, splits);
    steps = fingerprint<double>(record.steps, steps);
  }
  std::printf("%s: %zu splits %08x, steps %08x, out of bag %08x\n", name.c_str(), n_splits, splits,
              steps, fingerprint(grower.sums(0)));
}

void grow_exact(const Data& data, int structure, LossKind loss, std::size_t n_classes) {
  Settings settings{};
  settings.max_interaction = 3;
  settings.split_structure = static_cast<SplitStructure>(structure);
  settings.n_try_split_points = 3;
  settings.share_candidates = 0.4;
  settings.max_candidates = structure < 2 ? 20 : 2;
  settings.split_decay_rate = 0.1;
  settings.delete_leaves = settings.exact_step = true;
  settings.min_leaf_rows = 1;
  settings.loss = loss;
  const std::vector<double> y = data.outcome(n_classes);
  print(
      "exact, structure " + std::to_string(structure) + ", loss " +
          std::to_string(static_cast<int>(loss)) + ", classes " + std::to_string(n_classes),
      std::make_unique<ExactEngine>(Problem(data.view(), data.has_missing, y, n_classes, settings)),
      Samples::bootstrap(kSeeds, kRows));
}

void grow_fast(const Data& data, const std::string& name, fast::LossKind loss,
               std::size_t n_classes, double power, bool is_plain) {
  fast::Settings settings{};
  settings.loss = loss;
  settings.n_classes = n_classes;
  settings.power = power;
  settings.learning_rate = 0.5;
  settings.max_interaction = 3;
  settings.min_leaf_rows = 1;
  settings.monotone.resize(kPredictors);
  settings.has_missing = data.has_missing;
  settings.factors = {4};
  const std::vector<double> y = data.outcome(n_classes);
  fast::Observations observations{y, {}, {}, data.folds};
  if (!is_plain) observations.weights = data.weights;
  if (!is_plain && n_classes <= 2) {
    observations.offset = data.offset;
    settings.monotone[0] = 1;
  }
  print("fast, " + name + (is_plain ? "" : ", with weights, offset and constraint"),
        std::make_unique<fast::FastEngine>(fast::Problem(data.view(), observations, settings)),
        Samples::given(kSeeds, {data.in_bag.data(), kFamilies, kRows}));
}

}  // namespace

int main() {
  const Data data;
  for (int structure = 0; structure < 5; ++structure) {
    grow_exact(data, structure, LossKind::kL2, 0);
    for (const auto loss : {LossKind::kL1, LossKind::kLogit, LossKind::kExponential}) {
      grow_exact(data, structure, loss, 2 + structure % 2);
    }
  }
  for (const bool is_plain : {true, false}) {
    grow_fast(data, "squared", fast::LossKind::kSquared, 0, 1, is_plain);
    grow_fast(data, "two classes", fast::LossKind::kLogit, 2, 1, is_plain);
    grow_fast(data, "five classes", fast::LossKind::kLogit, 5, 1, is_plain);
    grow_fast(data, "Poisson", fast::LossKind::kTweedie, 0, 1, is_plain);
    grow_fast(data, "Tweedie", fast::LossKind::kTweedie, 0, 1.5, is_plain);
    grow_fast(data, "Gamma", fast::LossKind::kTweedie, 0, 2, is_plain);
  }
}
