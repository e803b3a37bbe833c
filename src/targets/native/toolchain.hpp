#pragma once

#include <string>

#include "base/text.hpp"

namespace pawl {

/// The compilers for one build, and the flags that make bugs visible in it.
struct Toolchain {
  std::string cc;
  std::string cxx;
  std::string compile_flags;
  std::string link_flags;
};

/// Honours $CC and $CXX, except that fuzzing needs clang. Throws if the compiler is not installed.
Toolchain choose_toolchain(const Strings& sanitizers, bool for_fuzzing);

}  // namespace pawl
