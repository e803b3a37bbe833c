#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Today's code with those hunks of `fix` undone that bring the bug back.
Attempts try_undoing(const ProofContext& context, const Change& fix, const Claims& claims);

/// The same for claims that share a buggy commit, after finding the fix if that is not known.
Attempts derive_undo(const ProofContext& context, const Claims& claims);

/// Undoes all of the likeliest fix, in shared trees. It is cheap, and can only prove.
Attempts try_likely_fixes(const ProofContext& context, const Claims& claims);

/// For tests that pass with their undo: whether a later change to the same files also keeps the bug away.
Attempts try_second_defence(const ProofContext& context, const Claims& claims);

}  // namespace pawl
