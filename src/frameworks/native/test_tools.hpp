#pragma once

#include "build/program.hpp"
#include "frameworks/batch.hpp"

namespace pawl {

/// Has CTest or Meson run tests with the arguments, folder, fixtures and judgement that the project gave them: those
/// that are asked for by name, or for a single program all that use it. A run throws if there is none.
Driver test_tool_driver(const Program& program, bool checks_leaks);

}  // namespace pawl
