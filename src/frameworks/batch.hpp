#pragma once

#include <functional>
#include <vector>

#include "base/grouping.hpp"
#include "frameworks/test_report.hpp"
#include "frameworks/test_run.hpp"

namespace pawl {

/// How one process left its tests. It has settled those that it could.
struct Ending {
  Positions open = {};  ///< Those that it did not get to.
  bool is_clean = true;
  bool is_unexplained = false;  ///< It ended badly, and none of them is known to be the cause.
  bool is_late = false;         ///< It ran out of time or memory, which each further process with the cause does too.
  std::function<void()> blame_all = {};  ///< For an unexplained end that no smaller group of them has.
};

/// The loop of every tool whose tests share a process: starts as few as give each test its own result. Returns whether
/// any test was to blame for a bad end.
bool run_batch(Positions tests, const std::function<Ending(const Positions&)>& run_process);

/// How one tool runs tests that are built. It may be called from several threads.
struct Driver {
  /// Runs the tests in one process, in the tool's order, with the seed and the limits of the job.
  std::function<ToolRun(const std::vector<TestRef>&, const TestJob&)> run;
  std::function<bool(const TestRef&, const ReportedCase&)> owns;
  /// Tests with the same text can share a process.
  std::function<std::string(const TestRef&)> company = [](const TestRef&) { return ""; };
  bool takes_turns = true;        ///< Two companies cannot run at the same time.
  bool isolates = false;          ///< The tool gives each test a process of its own.
  bool runs_whole_files = false;  ///< Whichever cases of a file are asked for, all of them run.
};

/// Takes the part of a run that belongs to the job at a position.
using Settle = std::function<void(std::size_t position, const ToolRun&)>;

/// Runs the jobs of one company in batches, and settles each at least once.
void run_company(const Driver& driver, const std::vector<TestJob>& jobs, const Positions& company,
                 const Settle& settle);

}  // namespace pawl
