#pragma once

#include "proof/context.hpp"

namespace pawl {

/// The tests that were added or edited since the claim's was accepted, and that pass today. The likeliest come first.
std::vector<Claim> newer_tests_of(const ProofContext& context, const Claim& claim);

/// Adds their failing checks to those parts of the evidence that have none, or fewer than before. As few of them as
/// that takes become its successors.
void let_newer_tests_answer(const std::vector<Claim>& newer, const std::vector<PartTrials>& trials, Evidence& evidence);

}  // namespace pawl
