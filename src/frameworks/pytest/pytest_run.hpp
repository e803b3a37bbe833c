#pragma once

#include "frameworks/pytest/extensions.hpp"
#include "frameworks/test_run.hpp"
#include "python/runtime.hpp"

namespace pawl {

/// Runs pytest jobs in sessions forked from warm workers. After a crash or a hang, the job that was running gets the
/// blame, and the rest go on.
void run_pytest_jobs(const Workspace& tree, PythonRuntime& python, Extensions& extensions,
                     const std::vector<TestJob>& jobs, const RunOptions& options, std::vector<RunFacts>& facts);

}  // namespace pawl
