#include "frameworks/batch.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/progress.hpp"

namespace pawl {
namespace {

using Status = ReportedCase::Status;
using Tests = std::vector<TestRef>;

bool has(const ToolRun& run, Status status) {
  return run.cases && std::ranges::count(*run.cases, status, &ReportedCase::status) > 0;
}

/// Whether the cases account for how the process ended.
bool is_explained(const ToolRun& run) {
  if (run.process.end.clean() || has(run, Status::running)) return true;
  return has(run, Status::failed) && run.stray_error.empty() && run.process.end.kind == Termination::Kind::exited;
}

/// Tests that have the same seed and limits.
class Batch {
 public:
  Batch(const Driver& driver, const std::vector<TestJob>& jobs, const Positions& positions, const Settle& settle)
      : driver_(driver), limits_(jobs[positions.front()]), settle_(settle) {
    for (const std::size_t i : positions) {
      Positions& same = positions_[jobs[i].regression->test];
      if (same.empty()) tests_.push_back(jobs[i].regression->test);
      same.push_back(i);
    }
  }

  void run() const {
    for (Tests open = tests_; !open.empty();) open = conclude(open, start(open));
  }

 private:
  [[nodiscard]] ToolRun start(const Tests& tests) const {
    show_progress("running " + (tests.size() == 1 ? tests.front().label() : count_of(tests.size(), "test")));
    ToolRun run = driver_.run(tests, limits_);
    if (tests.size() > 1 && !driver_.isolates)
      run.company = std::make_shared<std::set<TestRef>>(tests.begin(), tests.end());
    return run;
  }

  /// The run as it concerns one test. What a neighbour is to blame for is left out.
  [[nodiscard]] ToolRun share_of(const TestRef& test, ToolRun run) const {
    if (!run.cases) return run;
    const bool was_explained = is_explained(run);
    const bool had_other_tests =
        std::erase_if(*run.cases, [&](const ReportedCase& one) { return !driver_.owns(test, one); }) > 0;
    if (!was_explained || !had_other_tests || has(run, Status::running)) return run;
    run.process = {.seconds = run.process.seconds};
    return run;
  }

  void settle(const TestRef& test, const ToolRun& share) const {
    for (const std::size_t i : positions_.at(test)) settle_(i, share);
  }

  /// Returns whether any of them did not end cleanly.
  [[nodiscard]] bool run_apart(const Tests& tests) const {
    bool is_blamed = false;
    for (const auto& test : tests) {
      const ToolRun run = start({test});
      is_blamed = is_blamed || !run.process.end.clean();
      settle(test, share_of(test, run));
    }
    return is_blamed;
  }

  /// Returns the tests that need another process.
  [[nodiscard]] Tests conclude(const Tests& tests, const ToolRun& run) const {
    const bool is_common = tests.size() == 1 || !run.cases || (run.cases->empty() && !run.lost_report);
    if (is_common || run.lost_report || !is_explained(run)) {
      // What fails only in company is still a failure of the tool's own run. Time, though, merely adds up.
      if (!is_common && (run_apart(tests) || is_cut_off(run.process.end) || run.process.end.clean())) return {};
      for (const auto& test : tests) settle(test, share_of(test, run));
      return {};
    }
    Tests open;
    Tests running;
    for (const auto& test : tests) {
      const ToolRun share = share_of(test, run);
      if (has(share, Status::running)) running.push_back(test);
      has(share, Status::running) || share.cases.value().empty() ? open.push_back(test) : settle(test, share);
    }
    const bool has_progress = open.size() < tests.size();
    // A test is late only if it had all the time to itself.
    if (running.size() == 1 && !(has_progress && is_cut_off(run.process.end))) {
      settle(running.front(), share_of(running.front(), run));
      std::erase(open, running.front());
    } else if (!has_progress) {
      std::ignore = run_apart(open);
      open.clear();
    }
    return open;
  }

  const Driver& driver_;
  const TestJob& limits_;
  const Settle& settle_;
  Tests tests_;
  std::map<TestRef, Positions> positions_;
};

}  // namespace

void run_company(const Driver& driver, const std::vector<TestJob>& jobs, const Positions& company,
                 const Settle& settle) {
  const auto process_of = [&](std::size_t i) {
    const TestJob& job = jobs[i];
    // A bug that eats memory has a limit of its own.
    const bool is_apart = job.is_alone || job.regression->signature.type == "out-of-memory";
    return std::tuple(is_apart ? job.regression->test : TestRef(), job.seed, job.limit);
  };
  for (const auto& [process, members] : group_by(company, process_of))
    Batch(driver, jobs, pick(company, members), settle).run();
}

}  // namespace pawl
