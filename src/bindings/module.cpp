#include "base/simd.hpp"
#include "bindings/arrays.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of randplantfor. See _core.pyi.";
  module.attr("OPEN") = rpf::kOpen;
  module.attr("USES_AVX2") = rpf::has_avx2();
  rpf::bindings::bind_growth(module);
  rpf::bindings::bind_fast(module);
  rpf::bindings::bind_evaluating(module);
  rpf::bindings::bind_purifying(module);
}
