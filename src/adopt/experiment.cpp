#include "adopt/experiment.hpp"

#include <algorithm>
#include <cmath>

#include "adopt/likely_tests.hpp"
#include "base/grouping.hpp"
#include "check/hand_written.hpp"
#include "frameworks/judge.hpp"
#include "proof/changes.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// Two trees that differ only in what a change did to the product.
struct Sides {
  Workspace with;
  Workspace without;
};

/// Today's code and the same with the change undone. Nothing if some of its code was rewritten since.
std::optional<Sides> todays_sides(const Services& services, const Change& change, const Strings& product) {
  Undo undo;
  ChangedFiles changed(services.history, change);
  for (const auto& file : product) {
    const auto [before, after, holds_tests] = changed.product_in(services.tools, file);
    // Later code may need a file that the change added.
    if (before.is_file()) append(undo, hunks_between(file, before, after).value_or(Undo()));
  }
  const Placement placement = place_undo(services.workspace, undo);
  Strings doubts = placement.lost;
  for (const auto& one : placement.placed) {
    if (!one.is_exact) doubts.push_back(one.hunk.file);
  }
  const auto is_code = [&](const std::string& file) { return services.tools.language_of(file) != nullptr; };
  if (placement.placed.empty() || std::ranges::any_of(doubts, is_code)) return std::nullopt;
  return Sides{services.workspace.trial(), services.workspace.trial(apply_undo(services.workspace, placement.placed))};
}

/// The change's own commit, and the same with the product as it was before.
Sides old_sides(const Services& services, const Change& change, const Strings& product) {
  const Workspace with = services.workspace.trial(services.history.overlay_of(change.after));
  Overlay earlier;
  for (const auto& file : product) {
    const FileState before = services.history.state(change.before, file);
    if (before.is_file() && !services.tools.product_in(file, before.bytes)) earlier[file] = before;
  }
  return {with, with.trial(earlier)};
}

std::vector<TestRun> run_tests(const Services& services, const Workspace& tree, const std::vector<TestSpec>& tests,
                               Seconds limit) {
  std::vector<TestJob> jobs = single_jobs(tree.config, addresses_of(tests));
  for (auto& job : jobs) job.limit = limit > 0 ? limit : job.limit;
  return services.tools.run(tree, jobs, {.choice = Choice::folders});
}

bool does_not_load(const TestRun& run) { return !run.failure && run.reason.cause == Cause::does_not_load; }

/// Whether the suite has only the cases of its own file.
bool is_of_one_file(const Services& services, const TestSpec& suite) {
  return services.tools.reader(suite).may_hold_tests(suite.test.file);
}

/// The file that the name resembles most, and how much.
std::pair<std::size_t, std::string> nearest_file(const std::string& name, const Strings& files) {
  std::pair<std::size_t, std::string> best{0, files.front()};
  for (const auto& file : files) {
    if (const std::size_t score = resemblance(name, file); score > best.first) best = {score, file};
  }
  return best;
}

}  // namespace

const Strings& Experiments::test_files() {
  if (!test_files_) test_files_ = test_files_below(services_, ".");
  return *test_files_;
}

Experiments::Round Experiments::tests_in(const Strings& files) {
  Round round;
  for (const auto& file : files) {
    try {
      for (const auto& test : services_.tools.list_tests(file, services_.workspace.state(file).bytes))
        round.tests.push_back(services_.tools.hand_written(services_.workspace, {file, test.name}));
    } catch (const Error& error) {
      obstacles_.insert(error.what());
    }
  }
  return round;
}

const TestRun& Experiments::run_today(const TestSpec& suite) {
  // A build at the root has the same tests for every file.
  const bool is_common =
      services_.tools.traits(suite).runs_cases_by_name &&
      std::ranges::any_of(services_.workspace.files(), [&](const std::string& file) {
        return !contains(file, "/") && services_.tools.framework(suite).is_build_file(services_.workspace, suite, file);
      });
  const Strings key{suite.framework, suite.test.name, join(suite.receipt.allowed, ""),
                    is_of_one_file(services_, suite) ? suite.test.file
                    : is_common                      ? ""
                                                     : fs::path(suite.test.file).parent_path().native()};
  if (!suite_runs_.contains(key))
    suite_runs_[key] = run_tests(services_, services_.workspace.trial(), {suite}, 0).front();
  return suite_runs_[key];
}

Experiments::Round Experiments::reported_cases(const Strings& files, const Strings& product) {
  Round round{.is_by_undo = true, .passes_today = true};
  for (const auto& file : files) {
    const std::vector<TestSpec> suites = services_.tools.suites(services_.workspace, file, product);
    if (suites.empty() || !is_of_one_file(services_, suites.front()) || !is_wanted_({file, ""})) continue;
    const TestRun& today = run_today(suites.front());
    // Only the whole file can stand for a case that has no name.
    for (const auto& name : today.passed_cases) {
      if (!name.empty() || today.ended_green())
        round.tests.emplace_back(suites.front()).test.name = name.empty() ? suites.front().test.name : name;
    }
    round.limit = std::max(round.limit, std::ceil(10 + 3 * today.seconds));
    if (today.passed_cases.empty())
      obstacles_.insert(verdict_of(suites.front(), today, services_.layout()).reason.text);
  }
  return round;
}

Experiments::Round Experiments::passing_suites(const Strings& files, const Strings& product) {
  Round round{.is_by_undo = true, .passes_today = true};
  // Listing those tests takes a build and a run of them all.
  if (std::ranges::none_of(files, [&](const std::string& file) { return is_wanted_({file, ""}); })) return round;
  std::set<std::string> known;
  for (const TestSpec& suite : services_.tools.suites(services_.workspace, files.front(), product)) {
    if (is_of_one_file(services_, suite)) continue;
    const bool has_names = services_.tools.traits(suite).runs_cases_by_name;
    if (!has_names && !known.empty()) break;
    const TestRun& today = run_today(suite);
    const auto names = has_names             ? today.passed_cases
                       : today.ended_green() ? std::set{suite.test.name}
                                             : std::set<std::string>();
    for (const auto& name : names) {
      if (known.insert(name).second) round.tests.emplace_back(suite).test = {nearest_file(name, files).second, name};
    }
    round.limit = std::max(round.limit, std::ceil(10 + 3 * today.seconds));
    if (today.ended_green()) break;
    const Reason reason =
        verdict_of(suite, today, services_.layout()).reason.within(has_names ? "" : suite.test.name + ": ");
    obstacles_.insert(reason.text + (today.refused_write.empty() ? "" : "\n" + reason.next));
  }
  return round;
}

std::vector<Experiments::MakeRound> Experiments::plan(const Strings& files, const Strings& product,
                                                      const std::vector<Candidate>& tried) {
  constexpr std::size_t few_files = 30;
  std::vector<MakeRound> rounds;
  Round unsettled{.is_by_undo = true, .passes_today = true};
  for (const auto& one : tried) {
    if (one.evidence.outcome == Evidence::Outcome::cannot_tell && one.evidence.green.ended_green() &&
        one.evidence.pair == Evidence::Pair::commits)
      unsettled.tests.push_back(one.test());
  }
  rounds.emplace_back([=] { return unsettled; });
  if (files.empty()) return rounds;
  if (Round cases = reported_cases(files, product); !cases.tests.empty()) {
    rounds.emplace_back([=] { return cases; });
    if (std::ranges::all_of(files, [&](const std::string& file) { return is_in(file, test_files()); })) return rounds;
  }
  const bool is_guess = std::ranges::none_of(files, [&](const std::string& file) {
    return services_.layout().is_test_side(file) || is_in(file, test_files()) ||
           services_.tools.language_of(file) == nullptr;
  });
  Strings rest = is_guess ? Strings() : test_files();
  for (const auto& one : tried) std::erase(rest, one.test().test.file);
  for (const Strings& readers : readers_of(services_.workspace, files, rest)) {
    rounds.emplace_back([=, this] { return tests_in(readers); });
    std::erase_if(rest, [&](const std::string& file) { return is_in(file, readers); });
  }
  const bool has_readers = rounds.size() > 1;
  const bool has_data = std::ranges::any_of(files, [&](const std::string& file) { return !is_in(file, test_files()); });
  const bool cannot_run_one =
      std::ranges::any_of(tried, [](const Candidate& one) { return does_not_load(one.evidence.green); });
  if (has_data || !has_readers || cannot_run_one)
    rounds.emplace_back([=, this] { return passing_suites(files, product); });
  if (has_data && (!has_readers || rest.size() <= few_files)) rounds.emplace_back([=, this] { return tests_in(rest); });
  return rounds;
}

void Experiments::try_round(const Change& change, const Strings& product, const Round& round, Result& result) {
  const TestSpec& first = round.tests.front();
  const Strings code = where(product, [&](const std::string& file) {
    return !services_.tools.framework(first).is_build_file(services_.workspace, first, file);
  });
  auto sides = todays_sides(services_, change, code.empty() ? product : code);
  std::vector<TestRun> without =
      sides ? run_tests(services_, sides->without, round.tests, round.limit) : std::vector<TestRun>();
  const bool is_today = sides && (change.after.empty() || !std::ranges::all_of(without, does_not_load));
  if (!is_today) {
    sides = old_sides(services_, change, code.empty() ? product : code);
    without = run_tests(services_, sides->without, round.tests, round.limit);
  }
  const Positions red =
      where(all_positions(without.size()), [&](std::size_t i) { return without[i].failure.has_value(); });
  const bool are_green = is_today && round.passes_today;
  const std::vector<TestRun> with =
      run_tests(services_, sides->with, pick(round.tests, are_green ? Positions() : red), round.limit);
  for (std::size_t k = 0; k < red.size(); ++k) {
    if (!are_green && !with[k].ended_green()) continue;
    Candidate& found = result.candidates.emplace_back(
        Candidate{{.test = round.tests[red[k]], .proof = {change.before, true, change.after}}});
    // An exception may only mean that later code needs what the change added, which the commits can tell.
    const Signature& failure = without[red[k]].failure.value();
    const bool may_lack =
        services_.tools.framework(found.test()).lacks_name(failure) != Framework::Lack::no ||
        (failure.kind == FailureKind::exception && !found.test().is_own_failure(failure, services_.layout()));
    if (is_today && round.is_by_undo && failure.kind != FailureKind::timeout && !may_lack) found.claim.bug = failure;
  }
  const auto green = std::ranges::find_if(without, &TestRun::ended_green);
  has_run_a_test_ = has_run_a_test_ || green != without.end() || !red.empty();
  if (result.passed_over && result.passed_over->why != PassedOver::Why::inconclusive) return;
  if (green != without.end()) {
    result.passed_over = {round.tests[green - without.begin()].test, change.after, PassedOver::Why::passes_without_fix,
                          "it passes without the change, and no other test that was run needs the change"};
  } else {
    result.passed_over = {
        first.test, change.after, PassedOver::Why::inconclusive,
        red.empty() ? "without the change: " + without.front().reason.text : "it fails with the change too"};
  }
}

Experiments::Result Experiments::run(const Change& change, const ChangedTests& brought,
                                     const std::vector<Candidate>& tried) {
  Strings files = brought.unread;
  for (const auto& one : tried) {
    has_run_a_test_ = has_run_a_test_ || one.evidence.green.ended_green() || one.evidence.green.failure;
    // The project's own command may know how to run it.
    if (does_not_load(one.evidence.green) && !is_in(one.test().test.file, files)) files.push_back(one.test().test.file);
  }
  if (!files.empty() && example_file_.empty()) example_file_ = files.front();
  const bool is_guess = files.empty() && brought.tests.empty();
  if (is_guess) files = guess_test_files(services_, change, brought.product);
  const Strings product = where(brought.product, [&](const std::string& file) { return !is_in(file, files); });
  std::erase_if(files, [&](const std::string& file) { return !services_.workspace.state(file).is_file(); });
  // A build script lists many tests, and says least about each.
  std::ranges::stable_sort(files, {}, Toolbox::is_build_script);

  Result result;
  const bool has_product = !std::ranges::all_of(product, Toolbox::is_build_script);
  for (const auto& make_round : !has_product ? std::vector<MakeRound>() : plan(files, product, tried)) {
    Round round = make_round();
    std::erase_if(round.tests, [&](const TestSpec& test) { return !is_wanted_(test.test); });
    const auto rank = [&](const TestSpec& test) {
      return std::pair(files.empty() ? 0 : nearest_file(test.test.name, files).first, -std::ssize(test.test.name));
    };
    std::ranges::stable_sort(round.tests, std::greater(), rank);
    // A whole suite can be slow, so the tests that are named most like the files go ahead of it.
    Round rest = round;
    const auto is_ahead = [&, best = round.tests.empty() ? 0 : rank(round.tests.front()).first](const TestSpec& test) {
      return !round.passes_today || is_of_one_file(services_, test) || rank(test).first == best;
    };
    std::erase_if(rest.tests, is_ahead);
    std::erase_if(round.tests, std::not_fn(is_ahead));
    for (const Round* part : {&round, &rest}) {
      if (!part->tests.empty() && result.candidates.empty()) try_round(change, product, *part, result);
    }
    if (!result.candidates.empty()) break;
  }
  if (is_guess) result.passed_over.reset();  // The change may have brought no test at all.
  return result;
}

}  // namespace pawl
