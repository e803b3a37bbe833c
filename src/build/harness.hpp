#pragma once

#include "base/json.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// For the templates that call a harness: `expected`, `catches`, the `includes` that declare the expected types, and
/// whether it `initializes`. Throws if a file of the target is missing.
Json harness_values(const Workspace& workspace, const TargetConfig& target);

/// The target without the leak check if a harness's `.options` file, as OSS-Fuzz reads it, switches that off.
TargetConfig with_harness_options(const Workspace& workspace, TargetConfig target);

}  // namespace pawl
