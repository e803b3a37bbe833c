#pragma once

#include <memory>

#include "frameworks/test_run.hpp"
#include "trace/fork_server.hpp"

namespace pawl {

/// How one program's fork server is asked for a test, and what the answer lacks for each framework.
class ServedTests {
 public:
  ServedTests(const Program& program, const TargetConfig& target, CppSources& sources);

  ForkedRun start() { return server_.start(); }
  /// With `together`, GoogleTest's tests run in the server's own process. Safe to call from several threads.
  ForkedRun run(const TestJob& job, bool together);

 private:
  ForkedRun run_plain(const TestJob& job, ForkRequest request);
  ForkedRun run_reporting(const TestJob& job, ForkRequest request);
  [[nodiscard]] Strings select_title(const TestRef& test, const fs::path& report) const;

  const Program& program_;
  const TargetConfig& target_;
  CppSources& sources_;
  ForkServer server_;
  bool is_doctest_;
};

}  // namespace pawl
