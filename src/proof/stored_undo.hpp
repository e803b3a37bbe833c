#pragma once

#include "proof/shared_trees.hpp"

namespace pawl {

/// The recorded symptoms, or else the one that the claim's signature describes.
Symptoms symptoms_of(const ProofContext& context, const Claim& claim);

/// Today's code with each part of each claim's undo applied.
Attempts try_stored_undos(const ProofContext& context, const Claims& claims);

/// For undos whose lines were rewritten: makes the conditions false that their fixes added. It can only prove.
Attempts try_bypassing_fixes(const ProofContext& context, const Claims& claims);

}  // namespace pawl
