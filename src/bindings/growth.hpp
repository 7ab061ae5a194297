// Python's `Grower`, which each engine's binding makes.
#pragma once

#include "bindings/arrays.hpp"
#include "forest/grower.hpp"

namespace rpf::bindings {

struct HeldGrower {
  py::tuple arrays;  // keeps alive those that the engine reads
  Grower grower;
};

}  // namespace rpf::bindings
