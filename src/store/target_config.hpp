#pragma once

#include "store/config.hpp"
#include "store/fields.hpp"

namespace pawl {

/// Reads and validates one entry of `targets`.
TargetConfig read_target(const std::string& name, const Fields& fields);

RunnerConfig read_runner(const std::string& name, const Fields& fields);

void read_build_settings(const Fields& fields, TargetConfig& target);

bool is_module_name(const std::string& name);

}  // namespace pawl
