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

/// The least that the tool can run of a test.
TestRef unit_of(const Driver& driver, const TestRef& test) {
  return {test.file, driver.runs_whole_files ? "" : test.name};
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
    run_batch(all_positions(tests_.size()),
              [&](const Positions& some) { return conclude(some, start(pick(tests_, some))); });
  }

 private:
  [[nodiscard]] bool can_be_split(const Tests& tests) const {
    return std::ranges::any_of(
        tests, [&](const TestRef& test) { return unit_of(driver_, test) != unit_of(driver_, tests.front()); });
  }

  [[nodiscard]] ToolRun start(const Tests& tests) const {
    show_progress("running " + (tests.size() == 1 ? tests.front().label() : count_of(tests.size(), "test")));
    ToolRun run = driver_.run(tests, limits_);
    if (!driver_.isolates && can_be_split(tests))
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

  [[nodiscard]] Ending conclude(const Positions& some, const ToolRun& run) const {
    const auto settle_all = [=, this] {
      for (const auto& test : pick(tests_, some)) settle(test, share_of(test, run));
    };
    Ending ending{.is_clean = run.process.end.clean(), .is_late = is_cut_off(run.process.end)};
    if (!can_be_split(pick(tests_, some)) || !run.cases || (run.cases->empty() && !run.lost_report)) {
      settle_all();
      return ending;
    }
    ending.is_unexplained = run.lost_report || !is_explained(run);
    // What fails only in company is still a failure of the tool's own run. Time, though, merely adds up.
    if (!ending.is_clean && !ending.is_late) ending.blame_all = settle_all;
    if (ending.is_unexplained) return ending;
    Positions running;
    for (const std::size_t i : some) {
      const ToolRun share = share_of(tests_[i], run);
      if (has(share, Status::running)) running.push_back(i);
      has(share, Status::running) || share.cases.value().empty() ? ending.open.push_back(i) : settle(tests_[i], share);
    }
    // A test is late only if it had all the time to itself.
    if (running.size() == 1 && !(ending.open.size() < some.size() && ending.is_late)) {
      settle(tests_[running.front()], share_of(tests_[running.front()], run));
      std::erase(ending.open, running.front());
    }
    return ending;
  }

  const Driver& driver_;
  const TestJob& limits_;
  const Settle& settle_;
  Tests tests_;
  std::map<TestRef, Positions> positions_;
};

}  // namespace

bool run_batch(Positions tests, const std::function<Ending(const Positions&)>& run_process) {
  bool is_blamed = false;
  while (!tests.empty()) {
    const Ending ending = run_process(tests);
    const bool is_stuck = ending.open.size() == tests.size();
    if (tests.size() == 1) return is_blamed || !ending.is_clean;
    if (!ending.is_unexplained && !is_stuck) {
      is_blamed = is_blamed || !ending.is_clean;
      tests = ending.open;
      continue;
    }
    const std::size_t size = ending.is_late || is_stuck ? 1 : (tests.size() + 1) / 2;
    bool has_cause = false;
    for (const auto& [number, part] : group_by(all_positions(tests.size()), [&](std::size_t i) { return i / size; }))
      has_cause = run_batch(pick(tests, part), run_process) || has_cause;
    const bool blames_all = !has_cause && ending.is_unexplained && ending.blame_all;
    if (blames_all) ending.blame_all();
    return is_blamed || has_cause || blames_all;
  }
  return is_blamed;
}

void run_company(const Driver& driver, const std::vector<TestJob>& jobs, const Positions& company,
                 const Settle& settle) {
  const auto process_of = [&](std::size_t i) {
    const TestJob& job = jobs[i];
    // A bug that eats memory has a limit of its own.
    const bool is_apart = job.is_alone || job.regression->signature.type == "out-of-memory";
    return std::tuple(is_apart ? unit_of(driver, job.regression->test) : TestRef(), job.seed, job.limit);
  };
  for (const auto& [process, members] : group_by(company, process_of))
    Batch(driver, jobs, pick(company, members), settle).run();
}

}  // namespace pawl
