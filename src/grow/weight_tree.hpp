// The running sums of the pool's weights, for the fast draw.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace rpf {

// A Fenwick tree whose every sum rounds as R's does, since the rounding reaches the result where
// the weights run out. Its nodes are stored as the left children of a complete binary tree: an
// update then walks a path of fixed length, and neither it nor a search branches on the data.
// Nodes beyond the last weight are infinite, and right children hold nothing of use.
class WeightTree {
 public:
  std::size_t size() const { return size_; }

  void append(double weight) {
    if (size_ == capacity()) assign(nodes(), 2 * capacity());
    const std::size_t i = ++size_;
    for (std::size_t step = 1; step < lowest_bit(i); step *= 2) weight += node(i - step);
    node(i) = weight;
  }

  void add(std::size_t entry, double difference) {
    for (std::size_t at = capacity() + entry; at > 0; at /= 2) heap_[at] += difference;
  }

  void rebuild(std::span<const double> weights) {
    for (std::size_t i = 1; i <= size_; ++i) node(i) = weights[i - 1];
    for (std::size_t i = 1; i <= size_; ++i) {
      if (i + lowest_bit(i) <= size_) node(i + lowest_bit(i)) += node(i);
    }
  }

  double total() const {
    double sum = 0;
    for (std::size_t i = size_; i > 0; i &= i - 1) sum += heap_[place(i)];
    return sum;
  }

  // The first entry at which the running sum reaches `target`.
  std::size_t find(double target) const {
    std::size_t at = 1;
    double sum = 0;
    while (at < capacity()) {
      const double next = sum + heap_[2 * at];
      const std::uint64_t passed = next < target;
      sum = std::bit_cast<double>((std::bit_cast<std::uint64_t>(next) & (0 - passed)) |
                                  (std::bit_cast<std::uint64_t>(sum) & (passed - 1)));
      at = 2 * at + passed;
    }
    return at - capacity();
  }

  // The Fenwick nodes in their usual order, and back.
  std::vector<double> nodes() const {
    std::vector<double> result(size_);
    for (std::size_t i = 1; i <= size_; ++i) result[i - 1] = heap_[place(i)];
    return result;
  }
  void assign(const std::vector<double>& nodes, std::size_t room) {
    heap_.assign(2 * std::bit_ceil(room), std::numeric_limits<double>::infinity());
    size_ = nodes.size();
    for (std::size_t i = 1; i <= size_; ++i) node(i) = nodes[i - 1];
  }

 private:
  static std::size_t lowest_bit(std::size_t i) { return i & (0 - i); }
  std::size_t capacity() const { return heap_.size() / 2; }
  std::size_t place(std::size_t i) const { return (capacity() + i - 1) >> std::countr_zero(i); }
  double& node(std::size_t i) { return heap_[place(i)]; }

  std::vector<double> heap_ = std::vector<double>(2);
  std::size_t size_ = 0;
};

}  // namespace rpf
