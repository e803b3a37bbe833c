#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Today's code with those hunks of `fix` undone that bring the bug back.
Attempts try_undoing(const ProofContext& context, const Change& fix, const Claims& claims);

/// The same for claims that share a buggy commit, after finding the fix if that is not known.
Attempts derive_undo(const ProofContext& context, const Claims& claims);

/// Undoes all of the likeliest fix, in shared trees. It is cheap, and can only prove.
Attempts try_likely_fixes(const ProofContext& context, const Claims& claims);

/// For a fix whose lines were rewritten since: finds its undo on the code of its own commit, and carries that to today.
Attempts try_carrying_fix(const ProofContext& context, const Change& fix, const Claims& claims);

/// For tests that pass with their undo: also undoes those later changes to the same files that keep the bug away.
Attempts try_wider_undo(const ProofContext& context, const Claims& claims);

}  // namespace pawl
