#pragma once

#include <vector>

#include "frameworks/test_run.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Builds the programs that hold the tests, and runs each test in a process of its own.
void run_native_jobs(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                     std::vector<RunFacts>& facts);

}  // namespace pawl
