#pragma once

#include "proof/context.hpp"

namespace pawl {

/// For tests whose bugs are known: gathers what the four questions ask about, and lets `decide` answer them.
void confirm(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence,
             Positions members);

}  // namespace pawl
