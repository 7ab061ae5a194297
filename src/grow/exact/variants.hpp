// Makes the loss and the split structure that the settings name. `Problem` also reads these two
// settings, to prepare bins and screening, and so does `Pool`, since R's draw depends on the
// structure.
#pragma once

#include <memory>

#include "grow/exact/losses/loss.hpp"
#include "grow/exact/sides.hpp"
#include "grow/exact/structures/structure.hpp"

namespace rpf {

std::unique_ptr<Loss> make_loss(const Problem& problem, Sides& sides);
std::unique_ptr<Structure> make_structure(const Growth& growth);

// Whether the loss or the structure ever adds up a leaf's rows by their position in the sample.
bool needs_positions(const Settings& settings);

}  // namespace rpf
