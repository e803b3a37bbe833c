#pragma once

#include "targets/python/runtime.hpp"
#include "targets/target_kind.hpp"

namespace pawl {

std::unique_ptr<Subject> make_python_subject(const Workspace& workspace, PythonRuntime& python,
                                             const TargetConfig& target);

}  // namespace pawl
