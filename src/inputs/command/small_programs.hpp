#pragma once

#include "tree/workspace.hpp"

namespace pawl {

/// A note, with an entry for pawl.json, on each small program of the project that reads a file or its input.
/// Another one names each folder that seems to hold the inputs of old bugs.
Strings offer_small_programs(const Workspace& tree);

}  // namespace pawl
