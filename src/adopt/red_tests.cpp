#include "adopt/red_tests.hpp"

#include <cmath>

#include "base/grouping.hpp"
#include "frameworks/judge.hpp"

namespace pawl {
namespace {

/// What a proof needs to know of a run costs too much to find out for a whole suite.
bool is_for_proof(const Runnables& tests) {
  constexpr std::size_t few = 20;
  return tests.size() <= few;
}

std::vector<TestRun> run_tests(const Services& services, const Workspace& tree, const Runnables& tests,
                               bool may_keep_build = false) {
  const auto builds = [&](const Runnable* test) {
    return services.tools.framework(test->spec).builds(tree.config, test->spec);
  };
  const auto limit_of = [](const Runnable* test) { return std::ceil(3 + 10 * test->today.value().seconds); };
  // Tests with different limits could not share a process.
  std::map<std::string, Seconds> common;
  for (const Runnable* test : where(tests, builds))
    common[test->spec.framework] = std::max(common[test->spec.framework], limit_of(test));
  std::vector<TestJob> jobs;
  jobs.reserve(tests.size());
  for (const Runnable* test : tests) {
    jobs.push_back({.regression = &test->spec,
                    .limit = builds(test) ? common[test->spec.framework] : limit_of(test),
                    .needs_receipt = false});
  }
  return services.tools.run(tree, jobs, {.observe = is_for_proof(tests), .may_keep_build = may_keep_build});
}

bool is_green(const Runnable& test, const TestRun& run) {
  if (!test.has_cases) return run.ended_green();
  // A name may hold a port or a time, and so differ from run to run.
  if (run.ended_green() && run.passed_cases.size() == test.today.value().passed_cases.size()) return true;
  const auto passes_today = [&](const FailedCase& one) { return test.passing.contains(one.name); };
  return std::ranges::includes(run.passed_cases, test.passing) &&
         std::ranges::none_of(run.failed_cases, passes_today) &&
         (run.ended_green() || !test.today.value().ended_green());
}

/// The failures of the cases that pass today, by their names.
std::vector<std::pair<std::string, Signature>> failures_in(const Runnable& test, const TestRun& run) {
  if (!run.failure) return {};
  if (!test.has_cases) return {{test.spec.test.name, *run.failure}};
  std::vector<std::pair<std::string, Signature>> failures;
  for (const FailedCase& one : run.failed_cases) {
    if (!one.name.empty() && test.passing.contains(one.name)) failures.emplace_back(one.name, one.failure);
  }
  if (!failures.empty()) return failures;
  // The run died or hung, in one of the cases that it did not pass.
  for (const auto& name : test.passing) {
    if (!name.empty() && !run.passed_cases.contains(name)) failures.emplace_back(name, *run.failure);
  }
  // Only the whole suite can stand for a case that has no name.
  if (failures.empty() && test.today.value().ended_green()) failures.emplace_back(test.spec.test.name, *run.failure);
  return failures;
}

void read_run(const Services& services, const Runnable& test, const TestRun& run, bool keeps_run, Sightings& seen) {
  constexpr std::size_t longest_complaint = 20'000;
  if (is_green(test, run)) return void(seen.green.insert(&test));
  std::set<std::string> names;
  std::string missing;
  for (const auto& [name, failure] : failures_in(test, run)) {
    if (test.spec.adopted() && services.tools.framework(test.spec).lacks_name(failure) != Framework::Lack::no) {
      missing += failure.message + "\n";
      continue;
    }
    TestSpec red = test.spec;
    red.test.name = test.has_cases ? services.tools.reader(red).whole_test_name({red.test.file, name}, "") : name;
    if (names.insert(red.test.name).second)
      seen.red.push_back({red, failure, &test, keeps_run && !test.has_cases ? run : TestRun()});
  }
  if (!names.empty()) return;
  seen.no_answer[&test] = with_refused_write(!missing.empty() ? Reason(split(missing, "\n").front())
                                             : run.failure    ? Reason(run.failure->headline())
                                                              : run.reason,
                                             run);
  seen.complaints += shorten(missing.empty() ? run.reason.text + "\n" + run.output : missing, longest_complaint) + "\n";
}

/// An undo could keep the code of one that is close to it from running.
bool are_close(const Trial& one, const Trial& other) { return come_within(10, one.hunks, other.hunks); }

void try_together(const Services& services, std::vector<Trial*> trials) {
  std::erase_if(trials, [](const Trial* trial) { return trial->tests.empty(); });
  if (trials.empty()) return;
  std::vector<PlacedHunk> hunks;
  Runnables tests;
  std::map<const Runnable*, std::size_t> positions;
  for (const Trial* trial : trials) {
    append(hunks, trial->hunks);
    for (Runnable* test : trial->tests) {
      if (positions.try_emplace(test, tests.size()).second) tests.push_back(test);
    }
  }
  const std::vector<TestRun> runs =
      run_tests(services, services.workspace.trial(apply_undo(services.workspace, hunks)), tests);
  for (Trial* trial : trials) {
    std::erase_if(trial->tests, [&](const Runnable* test) {
      const TestRun& run = runs[positions.at(test)];
      if (trials.size() > 1 && !is_green(*test, run)) return false;
      read_run(services, *test, run, is_for_proof(tests), trial->seen);
      return true;
    });
  }
  // Among a few, halving saves nothing.
  constexpr std::size_t few = 4;
  std::erase_if(trials, [](const Trial* trial) { return trial->tests.empty(); });
  const std::size_t size = trials.size() > few ? (trials.size() + 1) / 2 : 1;
  for (const auto& [number, part] : group_by(all_positions(trials.size()), [&](std::size_t i) { return i / size; }))
    try_together(services, pick(trials, part));
}

}  // namespace

Sightings find_red_tests(const Services& services, const Workspace& tree, const Runnables& tests) {
  const std::vector<TestRun> runs = run_tests(services, tree, tests);
  Sightings seen;
  for (std::size_t i = 0; i < tests.size(); ++i) read_run(services, *tests[i], runs[i], false, seen);
  return seen;
}

void find_expected_reds(const Services& services, Trial& trial) {
  if (trial.tests.empty()) return;
  // Only the repeats of a proof would show that a red holds with a new build too.
  const bool may_keep_build = services.config().replays > 1;
  const std::vector<TestRun> runs = run_tests(
      services, services.workspace.trial(apply_undo(services.workspace, trial.hunks)), trial.tests, may_keep_build);
  Runnables open;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Sightings alone;
    read_run(services, *trial.tests[i], runs[i], false, alone);
    runs[i].kept_build&& alone.red.empty()
        ? open.push_back(trial.tests[i])
        : read_run(services, *trial.tests[i], runs[i], is_for_proof(trial.tests), trial.seen);
  }
  trial.tests = open;
  try_together(services, {&trial});
}

void find_red_tests(const Services& services, const std::vector<Trial*>& trials) {
  std::vector<std::vector<Trial*>> groups;
  for (Trial* trial : trials) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<Trial*>& others) {
      return std::ranges::none_of(others, [&](const Trial* other) { return are_close(*trial, *other); });
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(trial);
  }
  for (const auto& group : groups) try_together(services, group);
}

}  // namespace pawl
