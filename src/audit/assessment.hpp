#pragma once

#include "audit/evidence.hpp"

namespace pawl {

/// Sums up, for each overlap, what the stability runs and the mutants showed about all of its tests.
void assess_overlaps(const AuditOptions& options, Audit& audit);

}  // namespace pawl
