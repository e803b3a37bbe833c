#pragma once

#include "build/program.hpp"
#include "frameworks/test_report.hpp"

namespace pawl {

/// Has CTest or Meson run each of its tests that uses the program, with the arguments, folder and judgement that the
/// project gave it. Throws if there is none.
ToolRun run_with_test_tool(const Program& program, const TestJob& job);

}  // namespace pawl
