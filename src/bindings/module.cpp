#include "bindings/arrays.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of randplantfor. See _core.pyi.";
  module.attr("OPEN") = rpf::kOpen;
  rpf::bindings::bind_growth(module);
  rpf::bindings::bind_evaluating(module);
  rpf::bindings::bind_purifying(module);
}
