#pragma once

#include "proof/shared_trees.hpp"

namespace pawl {

/// The recorded symptoms, or else the one that the claim's signature describes.
Symptoms symptoms_of(const Trials& trials, const Claim& claim);

/// The recorded symptoms that the run does not have. One that an earlier failure of its case hides is not lost.
Symptoms find_lost(const Trials& trials, const Claim& claim, const Symptoms& recorded, const TestRun& run);

/// Today's code with each part of each claim's undo applied.
Attempts try_stored_undos(const Trials& trials, const Claims& claims, LaterEdits later);

}  // namespace pawl
