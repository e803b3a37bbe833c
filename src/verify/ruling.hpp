#pragma once

#include "proof/claim.hpp"

namespace pawl {

/// The prover's decision in words, with the one step that mends a stop. `is_unchanged` says that neither the test nor
/// the code differs from when it was accepted.
Judgement word_decision(const Claim& claim, const Evidence& evidence, const Layout& layout, bool is_unchanged = false);

}  // namespace pawl
