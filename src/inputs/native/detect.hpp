#pragma once

#include <vector>

#include "tree/workspace.hpp"

namespace pawl {

/// A target for each libFuzzer harness that the config lacks and that was seen to build. `notes` says what kept the
/// others out.
std::vector<TargetConfig> detect_harnesses(const Workspace& tree, Strings& notes);

}  // namespace pawl
