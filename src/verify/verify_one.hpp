#pragma once

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

/// Runs one finding's test and its stored originals, and records the result in the store.
Report verify_one(const Services& services, const std::string& prefix);

/// The IDs of all manifests and bundles.
Strings known_ids(const Workspace& workspace);

}  // namespace pawl
