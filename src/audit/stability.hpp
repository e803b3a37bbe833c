#pragma once

#include "audit/evidence.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Runs the tests of the overlaps again, alone and together in three orders, and compares their arcs and outcomes with
/// the first run.
void check_stability(const Workspace& workspace, const AuditOptions& options, Audit& audit);

}  // namespace pawl
