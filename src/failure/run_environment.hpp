#pragma once

#include "base/process.hpp"

namespace pawl {

/// The options under which every sanitizer stops at its first error and prints a stack.
Environment sanitizer_environment(bool symbolize, int exit_code = 1);

/// What keeps the caller's shell from changing how a program fails, or how it says so.
Environment steady_environment(int seed);

}  // namespace pawl
