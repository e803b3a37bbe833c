#pragma once

#include "base/json.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// For the templates that call a harness: `expected`, `catches`, the `includes` that declare the expected types, and
/// whether it `initializes`. Throws if a file of the target is missing.
Json harness_values(const Workspace& workspace, const TargetConfig& target);

}  // namespace pawl
