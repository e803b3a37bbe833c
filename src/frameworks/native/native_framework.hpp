#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace pawl {

/// The tests of C and C++. pawl builds their programs, with its sanitizers, and each test has a process of its own.
std::unique_ptr<Framework> make_native_framework();

/// As a name, each test that CTest or Meson has.
inline constexpr const char* all_registered = "*";
/// In a receipt, for a test that does not pass under the sanitizers.
inline constexpr const char* no_sanitizers = "a build without sanitizers";

}  // namespace pawl
