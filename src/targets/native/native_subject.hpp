#pragma once

#include "targets/backend.hpp"

namespace pawl {

std::unique_ptr<Subject> make_native_subject(const Workspace& workspace, const TargetConfig& target);

/// The CMake file that gives plain ctest the native regressions, for its place at `file`.
std::string regressions_cmake(const std::string& file);

}  // namespace pawl
