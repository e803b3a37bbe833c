#pragma once

#include "base/process.hpp"
#include "build/program.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Writes the sources and scripts that pawl adds to a build.
void write_support_files(const fs::path& folder);

/// A hash of the compiler, the flags, and the variables that steer either.
std::string toolchain_key(const Toolchain& tools);

/// The first error of a build, without the path of the copy at `root`.
std::string first_error(const Completed& done, const fs::path& root);

/// Nothing that a build runs should fail for a leak, or speak another language than its errors are read in.
Environment build_environment();

}  // namespace pawl
