#pragma once

#include <memory>

#include "inputs/target_kind.hpp"
#include "python/runtime.hpp"

namespace pawl {

std::unique_ptr<TargetKind> make_python_kind(PythonRuntime& python);

/// The modules and files of a finding's hooks. They are test support wherever they stand, unless in the product.
Strings support_of(const TargetConfig& target, const Call& call);

}  // namespace pawl
