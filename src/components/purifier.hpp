// Decomposes a forest into its components.
#pragma once

#include "base/workers.hpp"
#include "components/coarse.hpp"
#include "components/out_of_bag.hpp"

namespace rpf {

// A component, or a coarse form of it. The empty set stands for the intercept.
struct Component {
  PredictorSet set;
  Form form;
};

// A leaf of value v in the tree on T adds to the component of each S within T the terms
//   (-1)^|S - U| * v * (share of the training mass inside its box on T - U) * [inside on U]
// for all U within S. The shares are found once; everything else follows from them.
class Purifier {
 public:
  // All arrays must outlive the purifier. Each tree's leaves are sorted by family. Without
  // `weights`, all rows weigh the same.
  Purifier(BoxSums trees, std::span<const std::int32_t> families, std::size_t n_families,
           Cells training, std::span<const Cell> n_cells, std::span<const double> weights,
           Workers& workers);

  std::size_t n_rows() const { return training_.n_rows(); }
  std::size_t n_scores() const { return trees_.weights.cols; }
  std::size_t n_families() const { return n_families_; }

  // The sets within some tree, by size and then by predictors, without the empty one.
  std::vector<PredictorSet> sets() const;

  // For each predictor of `set`, the leaves' inner edges in all trees that contain the set.
  std::vector<std::vector<Cell>> own_cuts(const PredictorSet& set) const;

  // The forest's components as corners.
  OwnedBoxSums corners(std::span<const Component> components, Workers& workers) const;

  // The forest's components on the training rows, into `means` (components x rows x scores). If
  // `oob` has data, also their out-of-bag means and gaps, into `left_out` (components x 2 x its
  // rows x scores).
  void values(std::span<const Component> components, const OutOfBag& oob, double* means,
              double* left_out, Workers& workers) const;

  // Several coarse forms of each of some components on the training rows, one after the other,
  // into `means` (forms x rows x scores).
  void form_values(std::span<const PredictorSet> sets, std::span<const std::vector<Form>> forms,
                   double* means, Workers& workers) const;

 private:
  class Source;

  std::span<const std::size_t> trees_with(const PredictorSet& set) const;
  std::size_t n_leaves_with(const PredictorSet& set) const;
  Scale scale_of(const PredictorSet& set) const;
  Corners merged(const Component& component, Workers& workers) const;

  const BoxSums trees_;
  const std::span<const std::int32_t> families_;
  const std::size_t n_families_;
  const std::vector<Fixed> masses_;
  const Axes training_;
  const Axes between_cuts_;  // the same rows, as far as the forest tells them apart
  std::map<PredictorSet, std::vector<std::size_t>> trees_with_;
  std::vector<std::vector<std::uint32_t>> by_edges_;  // by tree: its leaves, by family and edges
  std::vector<double> total_weights_;                 // by tree
  std::vector<std::vector<double>> shares_;           // by tree, leaf and subset of its predictors
};

}  // namespace rpf
