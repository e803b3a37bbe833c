#pragma once

#include "base/process.hpp"
#include "failure/source_frames.hpp"
#include "frameworks/test_run.hpp"

namespace pawl {

/// One case in a framework's own report.
struct ReportedCase {
  enum class Status { passed, failed, skipped };
  Strings path;  ///< The suites around it, then its name.
  Status status = Status::passed;
  std::string output = {};
};

/// The cases of a JUnit file; none if the text is no such file.
std::vector<ReportedCase> read_junit(const std::string& xml);

/// One run of a tool for one hand-written test.
struct ToolRun {
  Completed process;
  /// The cases of that test. Nothing if the tool makes no report, so that its exit code is all there is.
  std::optional<std::vector<ReportedCase>> cases = {};
  fs::path folder = {};  ///< Of the project, where the paths in its output start.
};

/// What the run shows. A failure that has no place in the project stands at `line` of the test's file.
RunFacts read_tool_run(const ToolRun& run, const TestRef& test, int line, SourceFrames& frames);

/// Whether the output is that of code which could not be compiled, found or started.
bool shows_failure_to_load(const std::string& output);

}  // namespace pawl
