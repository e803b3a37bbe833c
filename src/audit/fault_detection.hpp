#pragma once

#include "audit/evidence.hpp"
#include "guard/services.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Plants sampled faults in a copy of the project, and records which tests notice each.
void check_fault_detection(const Services& services, const AuditOptions& options, Audit& audit);

}  // namespace pawl
