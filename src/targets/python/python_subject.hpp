#pragma once

#include "targets/backend.hpp"

namespace pawl {

std::unique_ptr<Subject> make_python_subject(const Workspace& workspace, const TargetConfig& target);

}  // namespace pawl
