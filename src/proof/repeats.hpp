#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Runs both halves of each proof until they have run `replays` times, since luck is no proof. Returns each proof
/// with only the symptoms that it always has, or why it does not hold.
Attempts repeat_proofs(const ProofContext& context, const Claims& claims, Attempts proofs);

}  // namespace pawl
