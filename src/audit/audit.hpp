#pragma once

#include "audit/evidence.hpp"
#include "audit/reviews.hpp"
#include "check/services.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Gathers evidence for a review of the tests. Writes nothing in the checkout.
Audit run_audit(const Services& services, const AuditOptions& options, const Reviews& reviews);

}  // namespace pawl
