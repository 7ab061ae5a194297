// The running sums of the pool's weights, rounded at every step as R's are.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

namespace rpf {

// A Fenwick tree: node `i`, from 1, covers the `lowest_bit(i)` weights that end with weight `i`.
class Fenwick {
 public:
  void append(double weight) {
    const std::size_t i = nodes_.size() + 1;
    for (std::size_t step = 1; step < lowest_bit(i); step *= 2) weight += node(i - step);
    nodes_.push_back(weight);
  }

  void add(std::size_t entry, double difference) {
    for (std::size_t i = entry + 1; i <= nodes_.size(); i += lowest_bit(i)) node(i) += difference;
  }

  void rebuild(const std::vector<double>& weights) {
    nodes_ = weights;
    for (std::size_t i = 1; i <= nodes_.size(); ++i) {
      if (i + lowest_bit(i) <= nodes_.size()) node(i + lowest_bit(i)) += node(i);
    }
  }

  double total() const {
    double sum = 0;
    for (std::size_t i = nodes_.size(); i > 0; i -= lowest_bit(i)) sum += nodes_[i - 1];
    return sum;
  }

  // The first entry, from 0, at which the running sum reaches `target`.
  std::size_t find(double target) const {
    std::size_t passed = 0;
    double sum = 0;
    for (std::size_t step = std::bit_floor(nodes_.size()); step > 0; step /= 2) {
      if (passed + step <= nodes_.size() && sum + nodes_[passed + step - 1] < target) {
        passed += step;
        sum += nodes_[passed - 1];
      }
    }
    return passed;
  }

 private:
  static std::size_t lowest_bit(std::size_t i) { return i & (0 - i); }
  double& node(std::size_t i) { return nodes_[i - 1]; }

  std::vector<double> nodes_;
};

}  // namespace rpf
