#include "forest/history.hpp"

#include <map>
#include <stdexcept>
#include <utility>

namespace rpf {
namespace {

constexpr char kNoSuch[] = "a split names a leaf, predictor or cut that does not exist";

// For the edges and values of the boxes that leaves on factors turn into.
constexpr std::size_t kMostNumbers = std::size_t{1} << 28;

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

// Appends the edges of the runs of cells whose places lie in an interval.
void add_runs(std::vector<Cell>& edges, std::span<const Cell> places, Cell lower, Cell upper) {
  bool is_inside = false;
  for (Cell cell = 0; std::cmp_less(cell, places.size()); ++cell) {
    if (is_inside == (lower <= places[cell] && places[cell] < upper)) continue;
    is_inside = !is_inside;
    edges.push_back(cell);
  }
  if (is_inside) edges.push_back(kOpen);
}

// Takes the leaves from their families' orders to that of the cells.
void put_in_common_order(Trees& trees, const History& history, std::span<const Cell> n_cells,
                         Workers& workers) {
  std::map<int, std::size_t> starts;
  std::size_t n_places = 0, room = kMostNumbers;
  for (const int k : history.factors) starts[k] = std::exchange(n_places, n_places + n_cells[k]);
  const std::size_t n_scores = history.roots.cols, width = trees.rbegin()->first.size();
  for (auto& [set, leaves] : trees) {
    if (std::ranges::none_of(set, [&](int k) { return starts.contains(k); })) continue;
    TreeLeaves boxes;
    std::vector<std::vector<Cell>> runs(set.size());
    for (std::size_t leaf = 0; leaf < leaves.families.size(); ++leaf) {
      if (leaf % 256 == 0) workers.check();
      const std::int32_t family = leaves.families[leaf];
      std::size_t n_boxes = 1;
      for (std::size_t axis = 0; axis < set.size(); ++axis) {
        const Cell* const edges = &leaves.edges[2 * (set.size() * leaf + axis)];
        runs[axis].clear();
        if (const auto start = starts.find(set[axis]); start != starts.end()) {
          const auto places = history.places.row(family).subspan(start->second, n_cells[set[axis]]);
          add_runs(runs[axis], places, edges[0], edges[1]);
        } else {
          runs[axis].assign(edges, edges + 2);
        }
        n_boxes = std::min(n_boxes * (runs[axis].size() / 2), kMostNumbers);
      }
      const std::size_t size = n_boxes * (width + n_scores);
      if (size > room) throw std::invalid_argument("the leaves on factors make too many boxes");
      room -= size;
      for (std::size_t box = 0; box < n_boxes; ++box) {
        std::size_t rest = box;
        for (const auto& edges : runs) {
          const Cell* const run = &edges[2 * (rest % (edges.size() / 2))];
          boxes.edges.insert(boxes.edges.end(), run, run + 2);
          rest /= edges.size() / 2;
        }
        const double* const value = &leaves.values[leaf * n_scores];
        boxes.values.insert(boxes.values.end(), value, value + n_scores);
        boxes.families.push_back(family);
      }
    }
    leaves = std::move(boxes);
  }
}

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

Lineage lineage_of(const History& history, bool delete_leaves, Workers& workers) {
  // A tree is the one that it was planted from, and one more predictor.
  struct Tree {
    std::size_t source;
    std::int32_t predictor, order;
  };
  struct Leaf {
    std::int32_t node;
    std::size_t tree;
  };
  Lineage lineage;
  for (std::size_t family = 0, i = 0; family < history.roots.rows; ++family) {
    std::vector<Tree> trees(1);
    std::vector<Leaf> slots(1);
    for (std::int32_t node = 1; std::cmp_less(i, history.offsets[family + 1]); ++i, node += 2) {
      if (i % 1024 == 0) workers.check();
      const std::int32_t slot = history.splits[i][1], k = history.splits[i][2];
      if (slot < 0 || std::cmp_greater_equal(slot, slots.size())) {
        throw std::invalid_argument(kNoSuch);
      }
      auto [parent, tree] = slots[slot];
      std::size_t with_k = tree;
      while (with_k > 0 && trees[with_k].predictor != k) with_k = trees[with_k].source;
      if (with_k == 0) {
        trees.push_back({tree, k, trees[tree].order + 1});
        tree = trees.size() - 1;
      }
      const bool replaces = with_k > 0 && delete_leaves;
      slots.push_back({node, tree});
      (replaces ? slots[slot] : slots.emplace_back()) = {node + 1, tree};
      lineage.parents.push_back(parent);
      lineage.replaces.push_back(replaces);
      lineage.orders.push_back(trees[tree].order);
    }
  }
  return lineage;
}

GrownLeaves leaves_of(const History& history, bool delete_leaves, std::span<const Cell> n_cells,
                      Workers& workers) {
  const std::size_t n_scores = history.roots.cols;
  const Lineage lineage = lineage_of(history, delete_leaves, workers);
  Trees trees;
  std::vector<Place> nodes;
  std::vector<Cell> edges;
  for (std::size_t family = 0; family < history.roots.rows; ++family) {
    const auto add_leaf = [&](Trees::iterator tree, const double* value) {
      TreeLeaves& leaves = tree->second;
      nodes.push_back({tree, leaves.families.size()});
      leaves.edges.insert(leaves.edges.end(), edges.begin(), edges.end());
      leaves.values.insert(leaves.values.end(), value, value + n_scores);
      leaves.families.push_back(static_cast<std::int32_t>(family));
    };
    const auto first = static_cast<std::size_t>(history.offsets[family]);
    const auto last = static_cast<std::size_t>(history.offsets[family + 1]);
    workers.check();
    nodes.clear();
    edges.clear();
    const std::vector<double> zeros(n_scores);
    add_leaf(trees.try_emplace({}).first, first == last ? history.roots[family] : zeros.data());

    for (std::size_t i = first; i < last; ++i) {
      const std::int32_t k = history.splits[i][2];
      const Cell cut = history.splits[i][3];
      if (k < 0 || std::cmp_greater_equal(k, n_cells.size()) || cut >= n_cells[k]) {
        throw std::invalid_argument(kNoSuch);
      }
      const auto [source, leaf] = nodes[lineage.parents[i]];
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
      if (lineage.replaces[i]) {
        TreeLeaves& leaves = target->second;
        leaves.edges[2 * (set.size() * leaf + axis)] = cut;
        for (std::size_t v = 0; v < n_scores; ++v) {
          leaves.values[nodes.back().leaf * n_scores + v] += leaves.values[leaf * n_scores + v];
          leaves.values[leaf * n_scores + v] += steps[n_scores + v];
        }
        nodes.push_back({source, leaf});
      } else {
        edges[2 * axis] = cut;
        edges[2 * axis + 1] = upper;
        add_leaf(target, steps + n_scores);
      }
    }
  }
  if (!history.factors.empty()) put_in_common_order(trees, history, n_cells, workers);
  return flattened(trees, n_scores);
}

}  // namespace rpf
