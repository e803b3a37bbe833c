#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace pawl {

/// The tests of C and C++. pawl builds their programs, with its sanitizers, and each test has a process of its own.
std::unique_ptr<Framework> make_native_framework();

/// As a name, each test that CTest or Meson has.
inline constexpr const char* all_registered = "*";

}  // namespace pawl
