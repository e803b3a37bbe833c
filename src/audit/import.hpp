#pragma once

#include "audit/evidence.hpp"
#include "check/services.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Adds the tests of a finished pytest-cov run, from the evidence file that the companion plugin wrote.
/// Throws if the data is mismatched, stale, retried or line-only.
void import_coverage(const Services& services, const std::string& evidence_file, Audit& audit);

}  // namespace pawl
