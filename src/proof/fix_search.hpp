#pragma once

#include "proof/context.hpp"

namespace pawl {

/// The commits around the fix, if this clone has the buggy one. `after` is "" where the fix is not known.
std::optional<Change> recorded_change(History& history, const Proof& proof);

/// Tries the recorded commits, or after a squash or a rebase those around the test's arrival. The claims share a fix.
Attempts try_commits(const ProofContext& context, const Claims& claims);

/// For each claim, the first change after `buggy` with which its test stops failing. The working tree comes last.
std::vector<Change> find_fixes(const ProofContext& context, const std::string& buggy, const Claims& claims);

}  // namespace pawl
