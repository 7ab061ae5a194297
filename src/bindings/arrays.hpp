// Conversion between NumPy arrays and the core's views. Arrays may come from a file, so every
// shape and index is checked here.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <vector>

#include "base/box_sums.hpp"
#include "base/workers.hpp"

namespace rpf::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class T>
std::span<const T> vector_of(const Array<T>& array) {
  require(array.ndim() == 1, "expected an array of one dimension");
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
Matrix<const T> matrix_of(const Array<T>& array) {
  require(array.ndim() == 2, "expected an array of two dimensions");
  return {array.data(), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

template <class T>
Matrix<const T> matrix_of(const std::optional<Array<T>>& array, std::size_t rows,
                          std::size_t cols) {
  if (!array) return {};
  const Matrix<const T> matrix = matrix_of(*array);
  require(matrix.rows == rows && matrix.cols == cols, "an array has the wrong shape");
  return matrix;
}

inline std::array<std::size_t, 3> shape_of_three(const py::array& array) {
  require(array.ndim() == 3, "expected an array of three dimensions");
  const auto size = [&](int axis) { return static_cast<std::size_t>(array.shape(axis)); };
  return {size(0), size(1), size(2)};
}

// Hands a vector over to NumPy without a copy.
template <class T>
Array<T> array_from(std::vector<T>&& items, std::vector<std::size_t> shape) {
  auto* const owned = new std::vector<T>(std::move(items));
  const py::capsule owner(owned, [](void* held) { delete static_cast<std::vector<T>*>(held); });
  return Array<T>(std::move(shape), owned->data(), owner);
}

Cells checked_cells(const Array<Cell>& cells, std::span<const Cell> n_cells);
void check_set(const PredictorSet& set, std::size_t n_predictors);
void check_offsets(std::span<const std::int64_t> offsets, std::size_t n_parts, std::size_t total);
void check_finite(std::span<const double> values);

// Keeps alive the arrays of a Python `BoxSums`, and the number of cells of each predictor.
class HeldBoxSums {
 public:
  HeldBoxSums(const py::object& sums, Array<Cell> n_cells);

  BoxSums view;
  std::span<const Cell> n_cells;

 private:
  Array<Cell> n_cells_, lower_;
  std::optional<Array<Cell>> upper_;
  Array<std::int32_t> sets_;
  Array<std::int64_t> offsets_;
  Array<double> weights_;
};

// The fields of a Python `BoxSums`.
py::tuple arrays_from(OwnedBoxSums&& sums, bool with_upper);

// Runs `work(workers)` without the GIL. Ctrl-C, or an error in `progress`, cancels it.
template <class Work>
auto released(std::size_t nthreads, const Work& work, const py::object& progress = py::none()) {
  Workers workers(nthreads, [&](double done) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(done);
  });
  const py::gil_scoped_release release;
  return work(workers);
}

void bind_growth(py::module_& module);
void bind_fast(py::module_& module);
void bind_evaluating(py::module_& module);
void bind_purifying(py::module_& module);

}  // namespace rpf::bindings
