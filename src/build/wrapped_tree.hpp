#pragma once

#include "build/program.hpp"
#include "tree/copy.hpp"

namespace pawl {

/// Where Meson builds, from the project root.
inline constexpr const char* meson_folder = "pawl-build";

/// Runs the target's `build` with a wrapper for the compiler, and makes the program from what that built. A build
/// that fails is an Error; a program that cannot be made from it has a `problem`, and says where the build is.
Program build_with_wrapper(const Workspace& tree, const Copy& copy, const ProgramSpec& spec);

/// The folder in which the wrapper logged the calls that made the program.
inline fs::path compile_log_of(const Program& program) { return program.build / "log"; }

}  // namespace pawl
