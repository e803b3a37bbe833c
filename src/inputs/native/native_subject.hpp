#pragma once

#include "inputs/target_kind.hpp"

namespace pawl {

std::unique_ptr<Subject> make_native_subject(const Workspace& workspace, const TargetConfig& target);

}  // namespace pawl
