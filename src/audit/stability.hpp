#pragma once

#include "audit/evidence.hpp"
#include "check/services.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Runs the tests of the overlaps again, alone and together in three orders, and compares their arcs and outcomes with
/// the first run.
void check_stability(const Services& services, const AuditOptions& options, Audit& audit);

}  // namespace pawl
