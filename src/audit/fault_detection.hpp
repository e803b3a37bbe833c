#pragma once

#include "audit/evidence.hpp"
#include "check/services.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Plants sampled faults in a copy of the project, and records which tests notice each.
void check_fault_detection(const Services& services, const AuditOptions& options, Audit& audit);

}  // namespace pawl
