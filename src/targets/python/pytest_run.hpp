#pragma once

#include "targets/backend.hpp"

namespace pawl {

/// Runs pytest jobs in few processes. After a crash or a hang, the job that was running gets the blame and the rest
/// go on in a new process.
void run_pytest_jobs(const Workspace& workspace, const std::vector<TestJob>& jobs, const RunOptions& options,
                     std::vector<TestRun>& runs);

}  // namespace pawl
