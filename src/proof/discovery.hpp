#pragma once

#include "proof/context.hpp"

namespace pawl {

/// For tests that have no bug yet: finds what each shows without its fix, and the undo that brings that back.
void discover(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence,
              Positions members);

}  // namespace pawl
