#pragma once

#include <functional>
#include <vector>

#include "base/grouping.hpp"
#include "frameworks/test_report.hpp"
#include "frameworks/test_run.hpp"

namespace pawl {

/// How one tool runs tests that are built. It may be called from several threads.
struct Driver {
  /// Runs the tests in one process, in the tool's order, with the seed and the limits of the job.
  std::function<ToolRun(const std::vector<TestRef>&, const TestJob&)> run;
  std::function<bool(const TestRef&, const ReportedCase&)> owns;
  /// Tests with the same text can share a process.
  std::function<std::string(const TestRef&)> company = [](const TestRef&) { return ""; };
  bool takes_turns = true;  ///< Two companies cannot run at the same time.
  bool isolates = false;    ///< The tool gives each test a process of its own.
};

/// Takes the part of a run that belongs to the job at a position.
using Settle = std::function<void(std::size_t position, const ToolRun&)>;

/// Runs the jobs of one company in as few processes as give each its own result, and settles each at least once.
void run_company(const Driver& driver, const std::vector<TestJob>& jobs, const Positions& company,
                 const Settle& settle);

}  // namespace pawl
