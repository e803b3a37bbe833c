#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Those of the `recorded` symptoms that a run without the fix neither shows, nor could have shown if an earlier check
/// had not ended it.
Symptoms find_lost(const ProofContext& context, const Claim& claim, const Symptoms& recorded, const TestRun& run);

/// Whether the check that saw the symptom still stands in its file, word for word.
bool has_check(const Workspace& tree, const Symptom& symptom);

}  // namespace pawl
