#include "forest/history.hpp"

#include <map>
#include <stdexcept>
#include <utility>

namespace rpf {
namespace {

struct TreeLeaves {
  std::vector<Cell> edges;  // lower and upper, for each predictor of each leaf
  std::vector<double> values;
  std::vector<std::int32_t> families;
};

struct BySizeThenPredictors {
  bool operator()(const PredictorSet& a, const PredictorSet& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

using Trees = std::map<PredictorSet, TreeLeaves, BySizeThenPredictors>;

struct Place {
  Trees::iterator tree;
  std::size_t leaf;
};

GrownLeaves flattened(Trees& trees, std::size_t n_scores) {
  GrownLeaves result;
  OwnedBoxSums& flat = result.trees;
  flat.width = trees.empty() ? 0 : trees.rbegin()->first.size();
  flat.n_scores = n_scores;
  for (const auto& [set, leaves] : trees) flat.add_sum(set, leaves.families.size());
  const auto n_leaves = static_cast<std::size_t>(flat.offsets.back());
  flat.lower.assign(n_leaves * flat.width, 0);
  flat.upper.assign(n_leaves * flat.width, kOpen);
  flat.weights.reserve(n_leaves * n_scores);
  result.families.reserve(n_leaves);
  for (auto& [set, leaves] : trees) {
    const Cell* edge = leaves.edges.data();
    for (const std::int32_t family : leaves.families) {
      const std::size_t first = result.families.size() * flat.width;
      for (std::size_t axis = 0; axis < set.size(); ++axis) {
        flat.lower[first + axis] = *edge++;
        flat.upper[first + axis] = *edge++;
      }
      result.families.push_back(family);
    }
    flat.weights.insert(flat.weights.end(), leaves.values.begin(), leaves.values.end());
    leaves = {};
  }
  return result;
}

}  // namespace

GrownLeaves leaves_of(const History& history, bool delete_leaves, std::span<const Cell> n_cells,
                      Workers& workers) {
  const std::size_t n_scores = history.roots.cols;
  Trees trees;
  std::vector<Place> slots;
  std::vector<Cell> edges;
  for (std::size_t family = 0; family < history.roots.rows; ++family) {
    const auto add_leaf = [&](Trees::iterator tree, const double* value) {
      TreeLeaves& leaves = tree->second;
      slots.push_back({tree, leaves.families.size()});
      leaves.edges.insert(leaves.edges.end(), edges.begin(), edges.end());
      leaves.values.insert(leaves.values.end(), value, value + n_scores);
      leaves.families.push_back(static_cast<std::int32_t>(family));
    };
    const auto first = static_cast<std::size_t>(history.offsets[family]);
    const auto last = static_cast<std::size_t>(history.offsets[family + 1]);
    workers.check();
    slots.clear();
    edges.clear();
    const std::vector<double> zeros(n_scores);
    add_leaf(trees.try_emplace({}).first, first == last ? history.roots[family] : zeros.data());

    for (std::size_t i = first; i < last; ++i) {
      const std::int32_t slot = history.splits[i][1], k = history.splits[i][2];
      const Cell cut = history.splits[i][3];
      if (slot < 0 || std::cmp_greater_equal(slot, slots.size()) || k < 0 ||
          std::cmp_greater_equal(k, n_cells.size()) || cut >= n_cells[k]) {
        throw std::invalid_argument("a split names a leaf, predictor or cut that does not exist");
      }
      const auto [source, leaf] = slots[slot];
      const PredictorSet& set = source->first;
      const auto axis = static_cast<std::size_t>(std::ranges::lower_bound(set, k) - set.begin());
      const bool within = axis < set.size() && set[axis] == k;
      const auto parent =
          std::span(source->second.edges).subspan(2 * set.size() * leaf, 2 * set.size());
      edges.assign(parent.begin(), parent.end());
      if (!within) edges.insert(edges.begin() + 2 * axis, {0, kOpen});
      const Cell upper = edges[2 * axis + 1];
      if (cut <= edges[2 * axis] || cut >= upper) {
        throw std::invalid_argument("a split lies outside its leaf");
      }

      const auto target = within ? source : trees.try_emplace(joined(set, k)).first;
      const double* const steps = history.steps[i];
      edges[2 * axis + 1] = cut;
      add_leaf(target, steps);
      if (within && delete_leaves) {
        TreeLeaves& leaves = target->second;
        leaves.edges[2 * (set.size() * leaf + axis)] = cut;
        for (std::size_t v = 0; v < n_scores; ++v) {
          leaves.values[slots.back().leaf * n_scores + v] += leaves.values[leaf * n_scores + v];
          leaves.values[leaf * n_scores + v] += steps[n_scores + v];
        }
      } else {
        edges[2 * axis] = cut;
        edges[2 * axis + 1] = upper;
        add_leaf(target, steps + n_scores);
      }
    }
  }
  return flattened(trees, n_scores);
}

}  // namespace rpf
