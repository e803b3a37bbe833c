#pragma once

#include <string>

#include "frameworks/tools/tool_framework.hpp"

namespace pawl {

/// Builds the target of a Cargo package that holds the file's tests. `cargo test` then runs them.
Driver prepare_cargo(const ToolSite& site, const std::string& file);

}  // namespace pawl
