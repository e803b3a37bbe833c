#pragma once

#include "inputs/target_kind.hpp"
#include "python/runtime.hpp"

namespace pawl {

std::unique_ptr<Subject> make_python_subject(const Workspace& workspace, PythonRuntime& python,
                                             const TargetConfig& target);

}  // namespace pawl
