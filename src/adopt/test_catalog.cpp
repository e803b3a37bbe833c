#include "adopt/test_catalog.hpp"

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "check/hand_written.hpp"
#include "frameworks/judge.hpp"
#include "tree/role.hpp"
#include "undo/renames.hpp"

namespace pawl {

TestCatalog::TestCatalog(const Services& services, const Adoption& adoption, const Strings& paths,
                         const std::vector<Manifest>& generated)
    : services_(services), adoption_(adoption) {
  for (const auto& path : paths) {
    if (const auto folder = parse_folder(services.workspace, path)) {
      folders_.push_back(*folder);
    } else {
      named_.insert(parse_test_name(services, path));
    }
  }
  if (paths.empty()) folders_.emplace_back(".");
  for (const TestSpec& test : generated) generated_.push_back(&all_.emplace_back(Runnable{test, Choice::tests}));
}

std::optional<Choice> TestCatalog::choice_of(const TestRef& test) const {
  if (named_.contains({test.file, ""})) return Choice::files;
  if (test.name.empty() ? std::ranges::count(named_, test.file, &TestRef::file) > 0 : named_.contains(test))
    return Choice::tests;
  const auto holds = [&](const std::string& folder) { return folder == "." || is_below(test.file, folder); };
  return std::ranges::any_of(folders_, holds) ? std::optional(Choice::folders) : std::nullopt;
}

const Strings& TestCatalog::test_files() {
  if (test_files_) return *test_files_;
  test_files_ = test_files_below(services_, ".");
  for (const auto& file : services_.workspace.files()) {
    const RunnerConfig* runner = services_.config().runner_of(file);
    if (runner != nullptr && runner->is_in_product && is_product(services_.config(), file) &&
        services_.tools.suite_of(services_.workspace, file) && !is_in(file, *test_files_))
      test_files_->push_back(file);
  }
  return *test_files_;
}

Strings TestCatalog::test_side() {
  const Config& config = services_.config();
  const auto serves_a_target = [&](const std::string& file) {
    return std::ranges::any_of(config.targets, [&](const auto& entry) {
      return is_in(file, entry.second.harness) ||
             std::ranges::any_of(entry.second.corpus,
                                 [&](const std::string& folder) { return is_below(file, folder); });
    });
  };
  const std::set<std::string> with_tests(test_files().begin(), test_files().end());
  return where(services_.workspace.files(), [&](const std::string& file) {
    return (role_of(config, file) == Role::test || with_tests.contains(file)) && !is_below(file, config.tests) &&
           !file.starts_with('.') && !has_control_character(file) && !serves_a_target(file);
  });
}

Runnable* TestCatalog::add(TestSpec spec, bool has_cases) {
  const auto choice = choice_of({spec.test.file, has_cases ? "" : spec.test.name});
  return choice ? &all_.emplace_back(Runnable{std::move(spec), *choice, has_cases}) : nullptr;
}

Runnables TestCatalog::list_file(const std::string& file) {
  const Workspace& tree = services_.workspace;
  if (!choice_of({file, ""}) || !tree.state(file).is_file()) return {};
  const auto suite = services_.tools.suite_of(tree, file);
  Runnables found{suite ? add(*suite, true) : nullptr};
  try {
    for (auto& test : services_.tools.is_test_file(tree, file) ? tests_in(services_, file) : std::vector<TestSpec>()) {
      if (!suite || test.framework != suite->framework) found.push_back(add(std::move(test), false));
    }
  } catch (const Error& error) {
    unreadable_.emplace_back(error);
  }
  std::erase(found, nullptr);
  return found;
}

Runnables TestCatalog::in_files(const Strings& files) {
  Runnables found;
  for (const auto& file : files) {
    if (!by_file_.contains(file)) by_file_[file] = list_file(file);
    append(found, by_file_[file]);
  }
  return found;
}

Runnables TestCatalog::made_at_run_time() {
  if (made_at_run_time_) return *made_at_run_time_;
  Runnables suites;
  for (const auto& file : test_files()) {
    if (const auto suite = services_.tools.made_at_run_time(services_.workspace, file))
      suites.push_back(add(*suite, true));
  }
  std::erase(suites, nullptr);
  const Runnables passing = passing_today(suites);
  // Most files have none, which is no obstacle.
  for (Runnable* empty : where(suites, std::not_fn(&Runnable::passes_today))) empty->today.reset();
  return made_at_run_time_.emplace(passing);
}

Runnables TestCatalog::named(const TestRef& test) {
  const Runnables all = in_files({test.file});
  const Runnables same = where(all, [&](const Runnable* one) { return one->spec.test == test; });
  return same.empty() ? where(all, [](const Runnable* one) { return one->has_cases; }) : same;
}

Runnables TestCatalog::own_commands(const std::string& file, const Strings& product, bool may_be_whole) {
  const Workspace& tree = services_.workspace;
  Runnables found;
  if (!choice_of({file, ""})) return found;
  for (const TestSpec& suite : services_.tools.suites(tree, file, product)) {
    const bool has_cases = services_.tools.traits(suite).runs_cases_by_name;
    if (!has_cases && !may_be_whole) break;
    // The build files above a file say which command is its own.
    Strings key{suite.framework, suite.test.name};
    for (const auto& one : tree.files()) {
      const std::string folder = fs::path(one).parent_path();
      if (!folder.empty() && is_below(file, folder) && services_.tools.framework(suite).is_build_file(tree, suite, one))
        key.push_back(one);
    }
    if (!commands_.contains(key))
      commands_[key] = &all_.emplace_back(Runnable{suite, Choice::folders, has_cases, true});
    found.push_back(commands_[key]);
    if (!passing_today({found.back()}).empty()) break;
  }
  return found;
}

Runnables TestCatalog::other_commands(const Strings& product) {
  const Strings files = where(test_side(), [&](const std::string& file) { return choice_of({file, ""}).has_value(); });
  const auto is_single = [](const Runnable& one) {
    return one.spec.adopted() && !one.is_command && one.passes_today();
  };
  return files.empty() ? Runnables() : own_commands(files.front(), product, std::ranges::none_of(all_, is_single));
}

Strings TestCatalog::files_behind(const TestSpec& command) {
  const Workspace& tree = services_.workspace;
  Strings build_files = where(tree.files(), [&](const std::string& file) {
    return services_.tools.framework(command).is_build_file(tree, command, file);
  });
  std::string rules;
  for (const auto& file : build_files) rules += tree.state(file).bytes + "\n";
  const Strings tests = where(test_side(), [&](const std::string& file) { return !is_in(file, build_files); });
  // Rules name a file, or the program that is made of it, or a pattern for its folder.
  const std::vector<std::function<bool(const fs::path&)>> signs{
      [&](const fs::path& file) { return has_word(rules, file.filename().native()); },
      [&](const fs::path& file) { return has_word(rules, file.stem().native()); },
      [&](const fs::path& file) { return file.has_parent_path() && has_word(rules, file.parent_path().native()); }};
  for (const auto& sign : signs) {
    if (Strings named = where(tests, sign); !named.empty()) return named;
  }
  return build_files;
}

Runnables TestCatalog::under_detectors(const Runnables& tests, const std::string& code) {
  Runnables found;
  for (const Runnable* test : tests) {
    Runnable watched{test->spec, test->choice, test->has_cases};
    watched.spec.receipt.detector = services_.tools.framework(test->spec).detector_for(services_.workspace, code);
    if (!watched.spec.receipt.detector.empty()) found.push_back(&all_.emplace_back(std::move(watched)));
  }
  return found;
}

void TestCatalog::run_today(const Runnables& tests) {
  const Workspace tree = services_.workspace.trial();
  Runnables again;
  for (const auto& [choice, members] : group_by(tests, [](const Runnable* one) { return one->choice; })) {
    TestSpecs specs;
    for (const std::size_t i : members) specs.push_back(&tests[i]->spec);
    std::vector<TestJob> jobs = single_jobs(tree.config, specs);
    for (TestJob& job : jobs) job.needs_receipt = false;
    std::vector<TestRun> runs = services_.tools.run(tree, jobs, {.choice = choice});
    for (std::size_t k = 0; k < members.size(); ++k) {
      Runnable& test = *tests[members[k]];
      const TestRun& run = test.today.emplace(std::move(runs[k]));
      if (test.has_cases) test.passing = run.passed_cases;
      for (const FailedCase& failed : run.failed_cases) test.passing.erase(failed.name);
      Runnable milder{test.spec, choice, test.has_cases, test.is_command};
      if (!adoption_.leave_off_sanitizer(milder.spec, run)) continue;
      if (test.passing.empty()) test = milder;
      again.push_back(test.today ? test.fallback = &all_.emplace_back(milder) : &test);
    }
  }
  if (!again.empty()) run_today(again);
}

Runnables TestCatalog::passing_today(const Runnables& tests) {
  std::set<Runnable*> seen;
  const Runnables distinct = where(tests, [&](Runnable* one) { return seen.insert(one).second; });
  Runnables found;
  run_today(where(distinct, [](const Runnable* one) { return !one->today; }));
  for (Runnable* test : distinct) {
    std::set<std::string> covered;
    for (; test != nullptr; test = test->fallback) {
      std::erase_if(test->passing, [&](const std::string& name) { return !covered.insert(name).second; });
      if (test->passes_today()) found.push_back(test);
    }
  }
  return found;
}

bool TestCatalog::has_seen_a_pass() const { return std::ranges::any_of(all_, &Runnable::passes_today); }

std::vector<Reason> TestCatalog::obstacles() const {
  std::vector<Reason> reasons = unreadable_;
  for (const Runnable& test : all_) {
    if (!test.today || test.passes_today() || test.today->reason.cause == Cause::deselected) continue;
    Reason reason = verdict_of(test.spec, *test.today, services_.layout()).reason;
    if (reason.empty()) reason = "it reports no case";
    if (std::ranges::none_of(reasons, [&](const Reason& known) { return known.text.ends_with(reason.text); }))
      reasons.push_back(reason.within(test.spec.test.label() + ": "));
  }
  return reasons;
}

}  // namespace pawl
