#pragma once

#include "proof/shared_trees.hpp"

namespace pawl {

/// Looks among `hunks` for the few that each test needs undone, starting from each of `starts` in turn. If an undo is
/// wanted, it is as small as can be found, with a further part for each rest of the fix that the test notices.
/// A test that no set brings to show its bug gets `cannot_tell`, and the run with the first set.
Attempts search_undo(const ProofContext& context, const Hunks& hunks, const std::vector<Positions>& starts,
                     const Claims& claims);

/// The sets to start from for the hunks of a fix.
std::vector<Positions> likely_sets(const ProofContext& context, const Hunks& hunks, const Claims& claims);

/// The parts of the undo that the claims share, each with its symptoms. It can only prove.
Attempts split_undo(const ProofContext& context, const Claims& claims);

}  // namespace pawl
