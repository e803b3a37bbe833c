#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Today's test on both sides of `change`. Where the fix is not known, `change.after` is "", and today's code is the
/// side that has it.
Attempts try_commit_pair(const ProofContext& context, const Change& change, const Claims& claims);

/// The same with each test as the fix's commit had it.
Attempts try_commit_pair_as_it_was(const ProofContext& context, const Change& change, const Claims& claims);

/// One run of each test on the code of `commit`.
std::vector<TestRun> run_on_commit(const ProofContext& context, const std::string& commit, const Claims& claims);

}  // namespace pawl
