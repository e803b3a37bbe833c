#pragma once

#include "proof/context.hpp"

namespace pawl {

/// Runs the base's and the accepted version of each test on today's product, and notes in the evidence whether they
/// show the bug. For an edited test, it also notes which of their checks fail with each part that the evidence has.
void ask_earlier_tests(const ProofContext& context, const Claims& claims, const std::vector<Evidence*>& evidence);

}  // namespace pawl
