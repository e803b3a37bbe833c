#pragma once

#include "proof/context.hpp"

namespace pawl {

/// A pass in company counts only because the same company is red without the fix. So a test that was proved among
/// fewer neighbours runs among those on today's code too, and one that was not proved runs alone.
/// Returns that run for each test that shows its bug in it.
std::vector<std::optional<TestRun>> run_without_neighbours(const ProofContext& context, const Claims& claims,
                                                           const std::vector<Evidence*>& evidence);

}  // namespace pawl
