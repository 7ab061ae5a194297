#include "components/purifier.hpp"

#include <bit>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/buffer.hpp"
#include "components/index.hpp"
#include "components/patchwork.hpp"

namespace rpf {
namespace {

// A range of the leaves of a tree, or of the families of a component.
struct Piece {
  std::size_t job, first, last;
};

// Cuts jobs of unequal cost into pieces, so that no job keeps the other workers waiting.
template <class Length>
std::vector<Piece> pieces(const std::vector<std::size_t>& costs, const Workers& workers,
                          Length length_of) {
  const std::size_t total = std::accumulate(costs.begin(), costs.end(), std::size_t{1});
  const std::size_t per_total = 8 * (workers.size(total) - 1);
  std::vector<Piece> result;
  for (std::size_t job = 0; job < costs.size(); ++job) {
    const std::size_t length = length_of(job);
    const std::size_t n = std::min(length, 1 + costs[job] * per_total / total);
    for (std::size_t i = 0; i < n; ++i) {
      result.push_back({job, length * i / n, length * (i + 1) / n});
    }
  }
  return result;
}

// `is_edge` has an entry for each cell, and one for the open upper edges.
void mark_edges(const BoxSums& trees, std::size_t tree, std::size_t axis,
                std::vector<std::uint8_t>& is_edge) {
  const auto open = static_cast<Cell>(is_edge.size() - 1);
  for (std::size_t leaf = trees.first(tree); leaf < trees.last(tree); ++leaf) {
    is_edge[trees.lower[leaf][axis]] = is_edge[std::min(trees.upper[leaf][axis], open)] = 1;
  }
}

Axes::Used used_cuts(const BoxSums& trees, std::span<const Cell> n_cells) {
  Axes::Used used;
  for (const Cell count : n_cells) used.emplace_back(count + 1);
  for (std::size_t tree = 0; tree < trees.size(); ++tree) {
    const PredictorSet set = trees.set(tree);
    for (std::size_t a = 0; a < set.size(); ++a) mark_edges(trees, tree, a, used[set[a]]);
  }
  return used;
}

// In this order neighbours share more cuts than in that of their slots, so that the leaves need
// about a third as many patches. Only the speed depends on it.
std::vector<std::uint32_t> leaves_by_edges(const BoxSums& trees, std::size_t tree,
                                           std::span<const std::int32_t> families) {
  const std::size_t first = trees.first(tree), n_leaves = trees.last(tree) - first;
  std::vector<std::uint32_t> leaves(n_leaves);
  std::iota(leaves.begin(), leaves.end(), 0u);
  if (trees.set(tree).size() < 2) return leaves;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> keyed;
  const auto bits = [](Cell cell) { return static_cast<std::uint64_t>(cell) & 0x1fffff; };
  for (std::size_t start = 0, end = 0; start < n_leaves; start = end) {
    for (keyed.clear(); end < n_leaves && families[first + end] == families[first + start]; ++end) {
      const Cell *lower = trees.lower[first + end], *upper = trees.upper[first + end];
      keyed.emplace_back(bits(lower[0]) << 42 | bits(upper[0]) << 21 | bits(lower[1]), leaves[end]);
    }
    std::ranges::sort(keyed, {}, [](const auto& item) { return item.first; });
    for (const auto& [key, leaf] : keyed) leaves[start++] = leaf;
  }
  return leaves;
}

// In fixed point, so that the mass of a box is the same however its rows are added up.
std::vector<Fixed> masses_of(std::span<const double> weights) {
  const Scale scale(std::accumulate(weights.begin(), weights.end(), 0.0));
  std::vector<Fixed> masses;
  for (const double weight : weights) masses.push_back(scale.fixed(weight));
  return masses;
}

}  // namespace

// Yields the corners of one component, family after family, and within each by slot or `by_edges`.
class Purifier::Source {
 public:
  Source(const Purifier& purifier, const PredictorSet& set, std::size_t first_family, bool by_edges)
      : purifier_(purifier),
        by_edges_(by_edges),
        scale_(purifier.scale_of(set)),
        lower_(set.size()),
        upper_(set.size()),
        factors_(std::size_t{1} << set.size()) {
    const BoxSums& trees = purifier.trees_;
    for (const std::size_t tree : purifier.trees_with(set)) {
      const PredictorSet tree_set = trees.set(tree);
      const auto families = purifier.families_.begin();
      const auto next = std::lower_bound(families + trees.first(tree), families + trees.last(tree),
                                         static_cast<std::int32_t>(first_family));
      Cursor cursor{
          tree, static_cast<std::size_t>(next - families), {}, {(1u << tree_set.size()) - 1}};
      for (const int k : set) {
        cursor.axes.push_back(
            static_cast<std::size_t>(std::ranges::find(tree_set, k) - tree_set.begin()));
        for (std::size_t i = 0, n = cursor.outside.size(); i < n; ++i) {
          cursor.outside.push_back(cursor.outside[i] ^ (1u << cursor.axes.back()));
        }
      }
      cursors_.push_back(std::move(cursor));
    }
    for (std::size_t subset = 0; subset < factors_.size(); ++subset) {
      const bool odd = (set.size() + std::popcount(subset)) % 2;
      signs_.push_back(odd ? -1 : 1);
    }
  }

  void add_family(std::size_t family, Corners& corners) {
    const BoxSums& trees = purifier_.trees_;
    for (auto& [tree, next, axes, outside] : cursors_) {
      const std::size_t first = trees.first(tree), last = trees.last(tree);
      const auto leaf_at = [&, leaves = purifier_.by_edges_[tree].data()](std::size_t place) {
        return by_edges_ ? first + leaves[place - first] : place;
      };
      const auto shares_of = [first, n = outside[0] + 1, all = purifier_.shares_[tree].data()](
                                 std::size_t leaf) { return all + (leaf - first) * n; };
      for (; next < last && std::cmp_equal(purifier_.families_[next], family); ++next) {
        const std::size_t leaf = leaf_at(next), ahead = leaf_at(std::min(next + kAhead, last - 1));
        const double* const shares = shares_of(leaf);
        RPF_PREFETCH(shares_of(ahead));
        RPF_PREFETCH(shares_of(ahead + 1) - 1);
        RPF_PREFETCH(trees.lower[ahead]);
        RPF_PREFETCH(trees.upper[ahead]);
        RPF_PREFETCH(trees.weights[ahead]);
        for (std::size_t i = 0; i < factors_.size(); ++i) {
          factors_[i] = shares[outside[i]] * signs_[i];
        }
        for (std::size_t a = 0; a < axes.size(); ++a) {
          lower_[a] = trees.lower[leaf][axes[a]];
          upper_[a] = trees.upper[leaf][axes[a]];
        }
        corners.add_projections(lower_.data(), upper_.data(), factors_.data(), trees.weights[leaf],
                                scale_);
      }
    }
  }

 private:
  static constexpr std::size_t kAhead = 8;

  struct Cursor {
    std::size_t tree, next;
    std::vector<std::size_t> axes;  // where the component's predictors are in the tree
    std::vector<unsigned> outside;  // for each subset U of the component, the mask of T - U
  };

  const Purifier& purifier_;
  const bool by_edges_;
  const Scale scale_;
  std::vector<Cursor> cursors_;
  std::vector<Cell> lower_, upper_;
  std::vector<double> factors_, signs_;
};

Purifier::Purifier(BoxSums trees, std::span<const std::int32_t> families, std::size_t n_families,
                   Cells training, std::span<const Cell> n_cells, std::span<const double> weights,
                   Workers& workers)
    : trees_(trees),
      families_(families),
      n_families_(n_families),
      masses_(masses_of(weights)),
      training_(training, n_cells, masses_),
      between_cuts_(training, n_cells, masses_, used_cuts(trees, n_cells)) {
  std::vector<std::size_t> n_leaves;
  for (std::size_t tree = 0; tree < trees.size(); ++tree) {
    const PredictorSet set = trees.set(tree);
    n_leaves.push_back(trees.last(tree) - trees.first(tree));
    total_weights_.push_back(total_weight(trees, tree));
    shares_.emplace_back(n_leaves.back() << set.size());
    for (unsigned mask = 0; mask < 1u << set.size(); ++mask) {
      PredictorSet subset;
      for (std::size_t a = 0; a < set.size(); ++a) {
        if (mask >> a & 1) subset.push_back(set[a]);
      }
      trees_with_[subset].push_back(tree);
    }
    workers.check();
  }
  by_edges_.resize(trees.size());
  workers.run(trees.size(), [&](std::size_t tree, std::size_t) {
    by_edges_[tree] = leaves_by_edges(trees_, tree, families_);
  });
  const auto work = pieces(n_leaves, workers, [&](std::size_t tree) { return n_leaves[tree]; });
  workers.run(work.size(), [&](std::size_t index, std::size_t) {
    const auto [tree, first, last] = work[index];
    const PredictorSet set = trees_.set(tree);
    Patchwork(between_cuts_, set, workers)
        .weigh(trees_, tree, std::span(by_edges_[tree]).subspan(first, last - first),
               {shares_[tree].data(), n_leaves[tree], std::size_t{1} << set.size()});
  });
}

std::span<const std::size_t> Purifier::trees_with(const PredictorSet& set) const {
  const auto found = trees_with_.find(set);
  if (found == trees_with_.end()) return {};
  return found->second;
}

std::size_t Purifier::n_leaves_with(const PredictorSet& set) const {
  std::size_t count = 0;
  for (const std::size_t tree : trees_with(set)) count += trees_.last(tree) - trees_.first(tree);
  return count;
}

Scale Purifier::scale_of(const PredictorSet& set) const {
  double total = 0;
  for (const std::size_t tree : trees_with(set)) total += total_weights_[tree];
  return Scale(std::ldexp(total, static_cast<int>(set.size())));
}

std::vector<PredictorSet> Purifier::sets() const {
  std::vector<PredictorSet> result;
  for (const auto& [set, trees] : trees_with_) {
    if (!set.empty()) result.push_back(set);
  }
  std::ranges::stable_sort(result, {}, [](const PredictorSet& set) { return set.size(); });
  return result;
}

std::vector<std::vector<Cell>> Purifier::own_cuts(const PredictorSet& set) const {
  std::vector<std::vector<Cell>> result;
  for (const int k : set) {
    const Cell n_cells = training_.n_cells[k];
    std::vector<std::uint8_t> is_edge(n_cells + 1);
    for (const std::size_t tree : trees_with(set)) {
      const auto tree_set = trees_.sets.row(tree);
      const auto axis = static_cast<std::size_t>(std::ranges::find(tree_set, k) - tree_set.begin());
      mark_edges(trees_, tree, axis, is_edge);
    }
    auto& cuts = result.emplace_back();
    for (Cell cell = 1; cell < n_cells; ++cell) {
      if (is_edge[cell]) cuts.push_back(cell);
    }
  }
  return result;
}

// Most equal corners are in the same family, where joining them stays within the cache.
Corners Purifier::merged(const Component& component, Workers& workers) const {
  Source source(*this, component.set, 0, false);
  Corners all(component.set.size(), n_scores());
  for (std::size_t family = 0; family < n_families_; ++family) {
    workers.check();
    const std::size_t first = all.size();
    source.add_family(family, all);
    all.merge(first);
  }
  coarsen(all, component.set, component.form, training_);
  all.merge();
  return all;
}

OwnedBoxSums Purifier::corners(std::span<const Component> components, Workers& workers) const {
  std::vector<std::optional<ScaledCorners>> parts(components.size());
  workers.run(components.size(), [&](std::size_t i, std::size_t) {
    const PredictorSet& set = components[i].set;
    Corners all = merged(components[i], workers);
    all.shrink_to_fit();
    parts[i].emplace(
        ScaledCorners{set, std::move(all), scale_of(set), 1 / static_cast<double>(n_families_)});
  });
  return exported(std::move(parts), n_scores());
}

void Purifier::values(std::span<const Component> components, const OutOfBag& oob, double* means,
                      double* left_out, Workers& workers) const {
  const Matrix<const std::uint8_t> in_bag = oob.in_bag;
  // For the even and the odd families, and for each row: the sums in bag and out of bag.
  struct Sums {
    Buffer<Fixed> values;
    std::size_t n_families = 0;
  };
  const std::size_t length = n_rows() * n_scores();
  const std::size_t n_parts = in_bag.data ? 4 : 1;
  std::vector<Sums> collected(components.size());
  std::mutex mutex;
  std::vector<std::size_t> costs;
  for (const Component& component : components) costs.push_back(n_leaves_with(component.set));
  const auto work = pieces(costs, workers, [&](std::size_t) { return n_families_; });

  workers.run(work.size(), [&](std::size_t index, std::size_t) {
    const auto [job, first, last] = work[index];
    const auto& [set, form] = components[job];
    Source source(*this, set, first, true);
    Patchwork patchwork(form.empty() ? between_cuts_ : training_, set, workers);
    Corners corners(set.size(), n_scores());
    Buffer<Fixed> sums(n_parts * length);
    for (std::size_t family = first; family < last; ++family) {
      source.add_family(family, corners);
      // Families may share their patches, unless each has its own rows out of bag.
      if (!in_bag.data && family + 1 < last && corners.size() < 1 << 16) continue;
      coarsen(corners, set, form, training_);
      if (in_bag.data) {
        patchwork.evaluate(corners, [half = &sums[family % 2 * 2 * length], drawn = in_bag[family]](
                                        std::size_t row, std::size_t n) {
          return half + (2 * row + (drawn[row] == 0)) * n;
        });
      } else {
        patchwork.evaluate(corners, RowScores{sums.data()});
      }
      corners.resize(0);
    }

    {
      const std::lock_guard lock(mutex);
      Sums& others = collected[job];
      for (std::size_t i = 0; i < others.values.size(); ++i) sums[i] += others.values[i];
      others.n_families += last - first;
      others.values = std::move(sums);
      if (others.n_families < n_families_) return;
      sums = std::move(others.values);
    }
    const Scale scale = scale_of(set);
    const Buffer<double> halves(in_bag.data ? 2 * length : 0);
    for (std::size_t row = 0, i = 0; row < n_rows(); ++row) {
      for (std::size_t v = 0; v < n_scores(); ++v, ++i) {
        Fixed total = in_bag.data ? 0 : sums[i];
        for (std::size_t half = 0; in_bag.data && half < 2; ++half) {
          const Fixed* const in_then_out = &sums[2 * half * length + i + row * n_scores()];
          halves[half * length + i] = scale.real(in_then_out[n_scores()]);
          total += in_then_out[0] + in_then_out[n_scores()];
        }
        means[job * length + i] = scale.real(total) / static_cast<double>(n_families_);
      }
    }
    oob.mean_and_gap(halves.data(), n_scores(), left_out + 2 * job * oob.rows.size() * n_scores());
  });
}

void Purifier::form_values(std::span<const PredictorSet> sets,
                           std::span<const std::vector<Form>> forms, double* means,
                           Workers& workers) const {
  const std::size_t length = n_rows() * n_scores();
  std::vector<std::optional<Corners>> exact(sets.size());
  workers.run(sets.size(), [&](std::size_t i, std::size_t) {
    exact[i].emplace(merged({sets[i], {}}, workers));
  });
  std::vector<std::pair<std::size_t, const Form*>> jobs;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const Form& form : forms[i]) jobs.emplace_back(i, &form);
  }
  workers.run(jobs.size(), [&](std::size_t job, std::size_t) {
    const auto [i, form] = jobs[job];
    Corners corners = *exact[i];
    coarsen(corners, sets[i], *form, training_);
    std::vector<Fixed> sums(length);
    make_index(std::move(corners), sets[i], training_.n_cells)
        ->evaluate(training_, sums.data(), workers);
    std::ranges::transform(sums, means + job * length, [&, scale = scale_of(sets[i])](Fixed sum) {
      return scale.real(sum) / static_cast<double>(n_families_);
    });
  });
}

}  // namespace rpf
