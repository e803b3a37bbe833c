#pragma once

#include <map>
#include <memory>

#include "targets/backend.hpp"

namespace pawl {

/// All kinds of target in one workspace. Lists may mix kinds, and results come in the order asked.
class Backends {
 public:
  explicit Backends(const Workspace& workspace) : workspace_(workspace) {}

  Backend& operator[](const std::string& kind);

  /// The whole binding of each regression: its code, the data files that it names, and its target's bound settings.
  std::vector<BoundTest> bind(const std::vector<const Manifest*>& regressions);

  /// What keeps a kind from running at all becomes the reason of its jobs.
  std::vector<TestRun> run(const std::vector<TestJob>& jobs, const RunOptions& options);

  /// Like `run`, but after an interrupt it returns, and the jobs that did not finish are cut short.
  std::vector<TestRun> run_until_interrupted(const std::vector<TestJob>& jobs, const RunOptions& options);

  /// Nothing for a file in no language that pawl reads, or one that does not parse.
  std::optional<Outline> outline(const std::string& path, const std::string& text);

 private:
  const Workspace& workspace_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;
};

/// "python" or "native" for a file that may hold hand-written tests. Throws for any other.
std::string kind_of_test_file(const std::string& file);

/// How long a test may run when nothing is known about it: its target's `timeout`, else a minute.
Seconds default_limit(const Workspace& workspace, const Manifest& regression);

/// One job for each regression, at seed 1, at which its failure was seen, and the default limit.
std::vector<TestJob> single_jobs(const Workspace& workspace, const std::vector<const Manifest*>& regressions);

template <typename Range>
std::vector<const Manifest*> addresses_of(const Range& manifests) {
  std::vector<const Manifest*> addresses;
  addresses.reserve(manifests.size());
  for (const Manifest& manifest : manifests) addresses.push_back(&manifest);
  return addresses;
}

}  // namespace pawl
