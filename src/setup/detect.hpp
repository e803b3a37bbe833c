#pragma once

#include <vector>

#include "base/files.hpp"
#include "store/config.hpp"

namespace pawl {

/// A target for each libFuzzer harness and each top-level Python package.
std::vector<TargetConfig> detect_targets(const fs::path& root);

}  // namespace pawl
