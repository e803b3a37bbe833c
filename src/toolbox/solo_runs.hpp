#pragma once

#include <functional>
#include <mutex>
#include <shared_mutex>

#include "frameworks/test_run.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Tests may share a port, a lock or a database. So a failure that came while other jobs ran counts only once it was
/// seen on the same code with none running. Safe to share between threads.
class SoloRuns {
 public:
  using Run = std::function<std::vector<TestRun>(const Workspace&, const std::vector<TestJob>&)>;

  std::vector<TestRun> run(const Workspace& tree, const std::vector<TestJob>& jobs, const Run& run_jobs);

 private:
  [[nodiscard]] bool is_settled(const std::string& code, const TestSpec& test, const TestRun& run);
  void note_seen_alone(const std::string& code, const std::vector<TestJob>& jobs, const std::vector<TestRun>& runs);

  std::shared_mutex running_;
  std::mutex mutex_;
  std::set<Strings> seen_alone_;
};

}  // namespace pawl
