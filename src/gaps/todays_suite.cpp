#include "gaps/todays_suite.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "check/hand_written.hpp"
#include "frameworks/judge.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

std::vector<TestRef> tests_in(const Services& services, const Strings& files) {
  std::vector<TestRef> tests;
  for (const auto& file : files) {
    try {
      for (const auto& test : services.tools.list_tests(file, services.workspace.read(file).value_or("")))
        tests.push_back({file, test.name});
    } catch (const Error&) {
      continue;  // A file that does not parse holds no test that passes today.
    }
  }
  return tests;
}

/// The first and last lines of functions, by file.
using Bodies = std::multimap<std::string, std::pair<int, int>>;

/// The functions that the fix changed. Nothing if it also changed code outside them, which any test may depend on.
std::optional<Bodies> bodies_around(const Services& services, const FixUndo& fix) {
  Bodies bodies;
  for (const auto& [file, positions] : group_by(fix.hunks, [](const PlacedHunk& one) { return one.hunk.file; })) {
    const Outline outline = services.tools.outline(file, services.workspace.state(file).bytes).value_or(Outline());
    for (const auto& one : pick(fix.hunks, positions)) {
      const int first = static_cast<int>(one.start) + 1;
      const int last = static_cast<int>(one.start + one.hunk.fixed.size());
      const auto around = std::ranges::find_if(outline.functions, [&](const Outline::Function& function) {
        return function.first_line <= first && last <= function.last_line;
      });
      if (around == outline.functions.end()) return std::nullopt;
      bodies.insert({file, {around->first_line, around->last_line}});
    }
  }
  return bodies;
}

bool enters(const LinesByFile& executed, const Bodies& bodies) {
  return std::ranges::any_of(bodies, [&](const auto& body) {
    const auto lines = executed.find(body.first);
    return lines != executed.end() &&
           lines->second.lower_bound(body.second.first) != lines->second.upper_bound(body.second.second);
  });
}

/// Those of `files` that are named after a file of the fix, or that name a function near its lines.
Strings files_that_name(const Services& services, const FixUndo& fix, const Strings& files) {
  Strings functions;
  for (const auto& one : fix.hunks) {
    const Strings lines = split_lines(services.workspace.state(one.hunk.file).bytes);
    std::set<std::string> names;
    for (std::size_t at = std::min(one.start + 1, lines.size()); at > 0 && names.empty(); --at)
      names = names_defined_in({lines[at - 1]});
    append(functions, names);
  }
  const Strings changed = fix.files();
  return where(files, [&](const std::string& file) {
    const std::string text = services.workspace.state(file).bytes;
    return std::ranges::any_of(changed,
                               [&](const std::string& own) { return contains(file, fs::path(own).stem().native()); }) ||
           std::ranges::any_of(functions, [&](const std::string& name) { return contains(text, name); });
  });
}

}  // namespace

bool TodaysSuite::is_wanted(const TestRef& test) const {
  return paths_.empty() || std::ranges::any_of(paths_, [&](const std::string& path) {
           if (const auto folder = parse_folder(services_.workspace, path))
             return *folder == "." || is_below(test.file, *folder);
           const TestRef named = parse_test_name(services_, path);
           return named.file == test.file && (named.name.empty() || test.name.empty() || named.name == test.name);
         });
}

void TodaysSuite::learn(const Strings& files) {
  show_progress("finding out which lines each test runs");
  std::erase_if(unknown_files_.value(), [&](const std::string& file) { return is_in(file, files); });
  std::vector<TestRef> listed = tests_in(services_, files);
  has_unwanted_ |= std::erase_if(listed, [&](const TestRef& test) { return !is_wanted(test); }) > 0;
  std::vector<TestSpec> tests =
      where(bind_tests(services_, listed), [](const TestSpec& test) { return !test.binding.parts.empty(); });
  append(tests, std::exchange(generated_, {}));

  const Workspace tree = services_.workspace.trial();
  const std::vector<TestJob> jobs = single_jobs(tree.config, addresses_of(tests));
  std::vector<TestRun> runs = services_.tools.run(tree, jobs, {.coverage = true, .choice = Choice::folders});
  // Without a tool for coverage, or where it gets in the way, a test is taken to reach everything.
  const Positions unseen = where(all_positions(runs.size()), [&](std::size_t i) { return runs[i].was_prevented(); });
  std::vector<TestRun> plain = services_.tools.run(tree, pick(jobs, unseen), {.choice = Choice::folders});
  for (std::size_t i = 0; i < unseen.size(); ++i) (runs[unseen[i]] = std::move(plain[i])).coverage.opaque = true;

  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].coverage.opaque |= !services_.tools.traits(tests[i]).has_coverage();
    runs[i].coverage.arcs.clear();
    tests_.push_back({tests[i], std::move(runs[i])});
  }
}

std::vector<const TodaysSuite::Test*> TodaysSuite::entering(const FixUndo& fix, std::size_t first) const {
  const auto bodies = bodies_around(services_, fix);
  std::vector<const Test*> found;
  for (const Test& test : std::span(tests_).subspan(first)) {
    const Coverage& coverage = test.today.coverage;
    if (test.today.ended_green() &&
        (!bodies || coverage.opaque || enters(coverage.lines, *bodies) || enters(coverage.lines_at_start, *bodies)))
      found.push_back(&test);
  }
  std::ranges::stable_sort(found, {}, [](const Test* test) { return std::floor(test->today.seconds); });
  return found;
}

void TodaysSuite::try_tests(const FixUndo& fix, std::size_t first, Trial& trial) const {
  const std::vector<const Test*> chosen = entering(fix, first);
  std::vector<TestJob> jobs;
  jobs.reserve(chosen.size());
  for (const Test* test : chosen) jobs.push_back({&test->spec, first_seed, std::ceil(3 + 10 * test->today.seconds)});
  run_undone(fix, jobs, trial);
}

void TodaysSuite::try_own_command(const FixUndo& fix, Trial& trial) {
  const Workspace& tree = services_.workspace;
  const Strings files = where(tree.files(), [&](const std::string& file) {
    if (role_of(tree.config, file) != Role::test || is_below(file, tree.config.tests)) return false;
    // The tests of a named source file were run already.
    return paths_.empty() || (services_.tools.language_of(file) == nullptr && is_wanted({file, ""}));
  });
  if (files.empty()) return;
  Experiments::Round round = own_commands_.passing_suites(files, fix.files());
  // `make check` or `npm test` as a whole adds little to tests that could be run one by one.
  const bool has_single_tests =
      std::ranges::any_of(tests_, [](const Test& test) { return test.spec.adopted() && test.today.ended_green(); });
  std::erase_if(round.tests, [&](const TestSpec& test) {
    return !is_wanted(test.test) || (has_single_tests && !services_.tools.traits(test).runs_cases_by_name);
  });
  std::vector<TestJob> jobs;
  jobs.reserve(round.tests.size());
  for (const TestSpec& test : round.tests) jobs.push_back({&test, first_seed, round.limit});
  run_undone(fix, jobs, trial);
  for (auto& [test, failure] : trial.red) {
    test.id = finding_id("", test.test.label());
    test.binding = services_.tools.bind(tree, {&test}).front().binding.value_or(Binding());
  }
}

void TodaysSuite::run_undone(const FixUndo& fix, const std::vector<TestJob>& jobs, Trial& trial) const {
  const Workspace undone = services_.workspace.trial(apply_undo(services_.workspace, fix.hunks));
  const std::vector<TestRun> runs = services_.tools.run(undone, jobs, {});

  trial.tried += jobs.size();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TestSpec& test = *jobs[i].regression;
    const std::optional<Signature>& failure = runs[i].failure;
    const bool lacks_name = failure && test.is_own_failure(*failure, services_.layout()) &&
                            services_.tools.framework(test).lacks_name(*failure) != Framework::Lack::no;
    if (failure && !lacks_name) {
      trial.red.push_back({test, *failure});
      if (failure->kind == FailureKind::timeout && test.adopted())
        trial.red.back().test.time_limit = static_cast<int>(jobs[i].limit);
    } else if (!runs[i].ended_green() && trial.doubt.empty()) {
      const Reason cause = failure ? Reason(failure->message) : runs[i].reason;
      trial.doubt = cause.within(test.test.label() + " does not run with the fix undone: ");
    }
  }
}

TodaysSuite::Trial TodaysSuite::run_without(const FixUndo& fix) {
  Strings& unknown = unknown_files_ ? *unknown_files_ : unknown_files_.emplace(test_files_below(services_, "."));
  learn(files_that_name(services_, fix, unknown));
  Trial trial;
  try_tests(fix, 0, trial);
  if (!trial.red.empty()) return trial;

  const std::size_t known = tests_.size();
  const Stopwatch watch;
  for (std::ptrdiff_t count = 1; !unknown.empty() && watch.elapsed() < time_per_fix_; count *= 2)
    learn({unknown.begin(), unknown.begin() + std::min(count, std::ssize(unknown))});
  if (time_per_fix_ == 0) learn(Strings(unknown));
  try_tests(fix, known, trial);
  if (trial.red.empty()) try_own_command(fix, trial);

  if (!trial.doubt.empty()) return trial;
  const auto prevented = std::ranges::find_if(tests_, &TestRun::was_prevented, &Test::today);
  if (trial.tried == 0 && prevented != tests_.end() &&
      std::ranges::none_of(tests_, &TestRun::ended_green, &Test::today)) {
    trial.doubt = prevented->today.reason.within("no test runs today: ");
  } else if (!unknown.empty()) {
    trial.doubt = {fmt::format("{} of tests that do not name it went untried", count_of(unknown.size(), "file")),
                   "`pawl adopt --since` tries them all"};
  } else if (has_unwanted_) {
    trial.doubt = {"only the named tests were tried", "name none, to try them all"};
  }
  return trial;
}

std::vector<TestRef> TodaysSuite::closest_to(const FixUndo& fix) const {
  const Strings files = fix.files();
  const auto runs_file = [&](const Test* test) {
    return std::ranges::any_of(files,
                               [&](const std::string& file) { return test->today.coverage.lines.contains(file); });
  };
  std::vector<const Test*> close = entering(fix, 0);
  std::stable_partition(close.begin(), close.end(), runs_file);
  for (const Test& test : tests_) {
    if (runs_file(&test) && !is_in(&test, close)) close.push_back(&test);
  }
  std::vector<TestRef> chosen;
  Seconds left = 3;
  for (const Test* test : close) {
    if (left > 0 && test->spec.adopted()) chosen.push_back(test->spec.test);
    left -= test->today.seconds + 0.01;
  }
  return chosen;
}

}  // namespace pawl
