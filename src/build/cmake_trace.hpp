#pragma once

#include "tree/copy.hpp"

namespace pawl {

/// A target as CMake was seen to define it. Paths start at the project root.
struct TracedTarget {
  std::string name;
  bool is_library = false;
  std::string defined_in;
  Strings sources;
  Strings link;
  Strings flags;
};

struct CMakeTrace {
  std::vector<TracedTarget> usual;
  std::vector<TracedTarget> fuzzing;  ///< With the project's options for fuzzers switched on.
};

/// Configures the project in `folder`, and reads CMake's trace. Unlike its file API, that also shows the fuzzers of a
/// project that refuses to configure them without its usual fuzzing engine.
CMakeTrace trace_cmake(const Workspace& tree, const std::string& folder);

}  // namespace pawl
