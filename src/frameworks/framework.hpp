#pragma once

#include <string>
#include <vector>

#include "frameworks/test_run.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// How one tool builds and runs tests. It never writes to a workspace, and is safe to share between threads.
class Framework {
 public:
  virtual ~Framework() = default;

  /// Fills `facts`, which has a slot for each job. The slot of a job that an interrupt cuts short stays as it was.
  virtual void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                   std::vector<RunFacts>& facts) = 0;
  /// Says that a run of such tests will follow, so that its processes can start meanwhile.
  virtual void warm_up(const Workspace& /*tree*/, const TestSpecs& /*regressions*/) {}

  /// For tests that no source file defines: the ways to run all that the project has around `file`, best first. Each
  /// is bound to that file. A later one is for the tests that an earlier one does not pass.
  [[nodiscard]] virtual std::vector<TestSpec> suites(const Workspace& /*tree*/, const std::string& /*file*/) const {
    return {};
  }

  /// If a sanitizer may be why the test does not pass today, leaves that off for it and says so; else "".
  [[nodiscard]] virtual std::string leave_off_sanitizer(const Config& /*config*/, TestSpec& /*test*/,
                                                        const TestRun& /*today*/) const {
    return "";
  }

  /// Whether a run of this test builds in the cache, where only one tree fits at a time.
  [[nodiscard]] virtual bool builds(const Config& /*config*/, const TestSpec& /*regression*/) const { return true; }
  /// Whether the file says how the test is built.
  [[nodiscard]] virtual bool is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                           const std::string& /*file*/) const {
    return false;
  }

  /// Whether a failure in the test's own code says that a name is not there. That may also be the bug itself.
  enum class Lack { no, maybe, yes };
  [[nodiscard]] virtual Lack lacks_name(const Signature& /*failure*/) const { return Lack::no; }

  /// A detector that the tests do not get anyway, and that may see a bug in code like this. "" if there is none.
  [[nodiscard]] virtual std::string detector_for(const Workspace& /*tree*/, const std::string& /*code*/) const {
    return "";
  }
};

}  // namespace pawl
