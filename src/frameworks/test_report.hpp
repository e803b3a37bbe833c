#pragma once

#include "base/process.hpp"
#include "failure/source_frames.hpp"
#include "frameworks/test_run.hpp"

namespace pawl {

/// One case in a framework's own report.
struct ReportedCase {
  enum class Status { passed, failed, skipped, running };
  Strings path;  ///< The suites around it, then its name.
  Status status = Status::passed;
  std::string output = {};
  std::string said = {};       ///< The failure's message alone, where the report tells it from the rest.
  bool counts = true;          ///< Towards the number of cases that every later run has to reach.
  std::string classname = {};  ///< Of JUnit.
};

/// The cases of a JUnit file; none if the text is no such file.
std::vector<ReportedCase> read_junit(const std::string& xml);

/// One run of a tool.
struct ToolRun {
  Completed process;
  /// Nothing if the tool makes no report, so that its exit code is all there is.
  std::optional<std::vector<ReportedCase>> cases = {};
  fs::path folder = {};          ///< Of the project, where the paths in its output start.
  bool lost_report = false;      ///< Cases may have run that it does not have.
  std::string stray_error = {};  ///< A failure of the run that the tool lays on no case.
  Company company = {};
};

/// What a run shows that has only the cases of `test`. A failure that has no place in the project stands at `line` of
/// the test's file.
RunFacts read_tool_run(const ToolRun& run, const TestRef& test, int line, SourceFrames& frames);

/// Whether the output is that of code which could not be compiled, found or started.
bool shows_failure_to_load(const std::string& output);

/// Whether pawl ended the process, at its limit of time or memory.
inline bool is_cut_off(const Termination& end) {
  return end.kind == Termination::Kind::timed_out || end.kind == Termination::Kind::out_of_memory;
}

}  // namespace pawl
