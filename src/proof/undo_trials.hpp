#pragma once

#include "proof/shared_trees.hpp"

namespace pawl {

/// The recorded symptoms, or else the one that the test's signature describes.
Symptoms symptoms_of(const ProofContext& context, const TestSpec& test, const Proof& proof);

/// The failures of a run that can be the bug's. A name that is not there proves nothing.
Symptoms failing_checks(const ProofContext& context, const Claim& claim, const TestRun& run);

/// Runs each test with each part of its undo, which is made anew where it no longer fits.
std::vector<PartTrials> try_parts(const ProofContext& context, const Claims& claims);

/// The run of each test, which may be another's or an earlier version, with an undo that is known to fit.
std::vector<TestRun> run_with_undos(const ProofContext& context, const Claims& claims, const std::vector<Undo>& undos);

/// The proof that those parts make up with which the test failed; `cannot_tell` if there is none.
Attempt proof_from(const Claim& claim, const PartTrials& parts);

}  // namespace pawl
