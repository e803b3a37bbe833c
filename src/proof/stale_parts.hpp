#pragma once

#include "proof/context.hpp"

namespace pawl {

/// For an edited test that one part of its undo proves, while others no longer fit: whether it still has their
/// symptoms, on code in which they did.
Attempt check_stale_parts(const ProofContext& context, const Claim& claim, Attempt proved);

}  // namespace pawl
