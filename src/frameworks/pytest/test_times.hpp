#pragma once

#include "base/grouping.hpp"
#include "frameworks/test_run.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// How long the slow tests took in the checkout's last run. It only serves to share out work evenly.
class TestTimes {
 public:
  TestTimes() = default;
  explicit TestTimes(const Workspace& tree);

  /// Divides `group` into `parts` runs of neighbours, which should take about as long as each other.
  [[nodiscard]] std::vector<Positions> divide(const std::vector<TestJob>& jobs, const Positions& group,
                                              std::size_t parts) const;

  void save(const std::vector<TestJob>& jobs, const std::vector<RunFacts>& facts) const;

 private:
  fs::path file_;  ///< Empty for any other tree than the checkout.
  std::map<std::string, Seconds> slow_;
};

}  // namespace pawl
