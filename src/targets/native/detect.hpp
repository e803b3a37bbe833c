#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace pawl {

/// A target for each libFuzzer harness.
std::vector<TargetConfig> detect_harnesses(const Workspace& tree);

}  // namespace pawl
