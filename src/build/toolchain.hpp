#pragma once

#include <string>

#include "base/text.hpp"
#include "model/test_spec.hpp"

namespace pawl {

/// The compilers for one build, and the flags that make bugs visible in it.
struct Toolchain {
  std::string cc;
  std::string cxx;
  std::string compile_flags;
  std::string link_flags;
  std::string family = {};  ///< gcc or clang.
};

/// What a build needs, beyond the target's settings, for the detector that saw a bug to be there.
struct DetectorNeeds {
  std::string compiler;  ///< gcc, clang, or "" for either.
  bool library_assertions = false;

  auto operator<=>(const DetectorNeeds&) const =
      default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads this.
};

DetectorNeeds detector_needs(const TestSpec& regression);

/// Without a compiler that would be chosen anyway, or is not installed, so that equal builds have equal needs.
DetectorNeeds beyond_the_usual(DetectorNeeds needs);
/// Whether only clang has this check of UBSan.
bool is_clang_only(const std::string& check);

enum class BuildUse { tracing, running, fuzzing };

/// Honours $CC and $CXX, except that fuzzing needs clang and that a needed compiler wins where it is installed.
/// Throws if the compiler is not installed.
Toolchain choose_toolchain(const Strings& sanitizers, BuildUse use, const DetectorNeeds& needs = {});

}  // namespace pawl
