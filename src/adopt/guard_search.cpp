#include "adopt/guard_search.hpp"

#include <fmt/format.h>
#include <cmath>

#include "adopt/likely_tests.hpp"
#include "adopt/new_names.hpp"
#include "base/grouping.hpp"
#include "frameworks/judge.hpp"

namespace pawl {
namespace {

using Why = PassedOver::Why;
using Outcome = Evidence::Outcome;

Why why_of(const Evidence& evidence) {
  switch (evidence.outcome) {
    case Outcome::passes_without_fix: return Why::passes_without_fix;
    case Outcome::new_api: return Why::new_api;
    case Outcome::flaky: return Why::flaky;
    case Outcome::fails_today: return evidence.green.failure ? Why::fails_today : Why::inconclusive;
    default: return Why::inconclusive;
  }
}

/// A commit, or today's tree for "", with the files of `product` as they were before the change.
Workspace old_code_without(const Services& services, const Change& change, const std::string& commit,
                           const Strings& product) {
  Overlay overlay = services.history.overlay_of(commit);
  for (const auto& file : product) {
    const FileState before = services.history.state(change.before, file);
    if (before.is_file() && !Toolbox::is_build_script(file) && !services.tools.product_in(file, before.bytes))
      overlay[file] = before;
  }
  return services.workspace.trial(overlay);
}

/// Both runs of a proof need the same test and settings, or a setting that hides the bug would count as its fix.
bool changes_the_test(const Services& services, const TestSpec& test, const std::vector<PlacedHunk>& hunks) {
  const Strings settings = services.tools.reader(test).runner_files(test.test);
  return std::ranges::any_of(hunks, [&](const PlacedHunk& placed) {
    const std::string& file = placed.hunk.file;
    return is_in(file, settings) ||
           (test.binding.files.contains(file) &&
            services.tools.hash_of_examples(services.config(), file, services.workspace.state(file).bytes).empty());
  });
}

}  // namespace

/// One fix on its way through the rounds.
struct GuardSearch::Step {
  Fix* fix;
  bool is_own = false;  ///< The tests are those that the change brought.
  FixUndo undo = {};
  Strings files = {};      ///< Of the tests' side, in which no source shows a test that the change brought.
  bool is_guess = false;   ///< Those were taken for the product at first.
  std::string added = {};  ///< The lines that the change added on the tests' side.
  std::map<TestRef, TestRef> at_fix = {};
  std::map<TestRef, PassedOver> passed_over = {};

  // Of the present round.
  Runnables tests = {};
  Trial trial = {};
  std::vector<std::vector<Candidate>> proposed = {};  ///< Each group is tried only if none before it holds.

  [[nodiscard]] bool calls_itself_a_fix() const { return fix->account->is_fix; }
  [[nodiscard]] bool fits_todays_code() const {
    return undo.is_worth_trying() && (undo.is_whole() || calls_itself_a_fix());
  }
  void pass_over(const TestRef& test, Why why, const std::string& reason) {
    passed_over[test] = {test, fix->change.after, why, reason};
  }
};

GuardSearch::Step GuardSearch::open_step(Fix& fix, bool is_own) {
  Step step{&fix, is_own, fix.undo};
  if (!is_own) return step;
  step.files = fix.brought.unread;
  step.is_guess = step.files.empty() && fix.brought.tests.empty();
  if (step.is_guess) {
    step.files = guess_test_files(services_, fix.change, fix.product);
    const auto stays_product = [&](const std::string& file) { return !is_in(file, step.files); };
    if (!step.files.empty()) step.undo = undo_on_todays_code(services_, fix.change, where(fix.product, stays_product));
  }
  Strings touched = step.files;
  for (const auto& test : fix.brought.tests) touched.push_back(test.place.file);
  step.added = lines_added(services_.history, fix.change, {touched.begin(), touched.end()});
  std::erase_if(step.files, [&](const std::string& file) { return !services_.workspace.state(file).is_file(); });
  // A build script lists many tests, and says least about each.
  std::ranges::stable_sort(step.files, {}, Toolbox::is_build_script);
  return step;
}

Runnables GuardSearch::tests_in_sources(Step& step) {
  Runnables tests = where(catalog_.in_files(step.files), [](const Runnable* one) { return one->has_cases; });
  for (const auto& old : step.fix->brought.tests) {
    const auto test = todays_.find(old);
    if (!test && catalog_.choice_of(old.place)) ++gone;
    if (!test) continue;
    if (const Manifest* known = adoption_.guarding(*test, step.fix->change)) {
      credit(*step.fix, *known, Account::Guard::own_test);
      continue;
    }
    step.at_fix[*test] = old.place;
    append(tests, catalog_.named(*test));
  }
  return tests;
}

Runnables GuardSearch::tests_of_round(Step& step, Round round) {
  if (round == Round::sources) return tests_in_sources(step);
  if (round == Round::detectors) {
    const auto is_blind = [&](const Runnable* test) {
      return !step.fix->is_guarded() && step.fix->green.contains(test);
    };
    return catalog_.under_detectors(where(step.tests, is_blind), step.added + join(step.undo.aim().text, "\n"));
  }
  Strings files = step.files;
  // The project's own command may know how to run what does not run by itself.
  for (const Runnable* test : step.fix->tried) {
    const bool is_stuck = !test->has_cases && test->today.value().reason.cause == Cause::does_not_load;
    if (is_stuck && step.at_fix.contains(test->spec.test)) files.push_back(test->spec.test.file);
  }
  if (step.fix->is_guarded() || files.empty() || step.undo.parts == 0) return {};
  const Strings data = where(step.files, [&](const std::string& file) { return !is_in(file, catalog_.test_files()); });
  if (round == Round::commands) {
    if (data.empty() && files == step.files) return {};
    step.files = files;
    return catalog_.own_commands(files.front(), step.fix->product, true);
  }
  constexpr std::size_t few_files = 30;
  const Strings readers =
      step.is_guess ? Strings() : readers_of(services_.workspace, step.files, catalog_.test_files());
  const bool tries_rest =
      !step.is_guess && !data.empty() && (readers.empty() || catalog_.test_files().size() <= few_files);
  return where(catalog_.in_files(round == Round::readers ? readers
                                 : tries_rest            ? catalog_.test_files()
                                                         : Strings()),
               [&](const Runnable* one) { return !services_.tools.traits(one->spec).is_in_a_suite; });
}

void GuardSearch::begin_round(Steps& steps, const std::function<Runnables(Step&)>& choose) {
  Runnables all;
  for (Step& step : steps) {
    std::set<const Runnable*> seen = step.fix->tried;
    step.tests = where(choose(step), [&](const Runnable* test) { return seen.insert(test).second; });
    append(all, step.tests);
  }
  catalog_.passing_today(all);
  for (Step& step : steps) {
    step.trial = {step.undo.hunks, catalog_.passing_today(step.tests)};
    if (step.is_guess) continue;
    step.fix->tried.insert(step.tests.begin(), step.tests.end());
    step.fix->tried.insert(step.trial.tests.begin(), step.trial.tests.end());
  }
}

void GuardSearch::run_on_todays_code(Steps& steps, bool expects_red) {
  constexpr int most_retries = 3;
  std::vector<Trial*> together;
  for (Step& step : steps) {
    if (!step.fits_todays_code()) continue;
    if (expects_red && step.calls_itself_a_fix()) {
      find_expected_reds(services_, step.trial);
    } else {
      together.push_back(&step.trial);
    }
  }
  find_red_tests(services_, together);
  for (Step& step : steps) {
    Sightings& seen = step.trial.seen;
    // A test that uses a new name would make a fix of every feature.
    const auto is_worth_a_retry = [&](const Runnable* test) {
      return seen.no_answer.contains(test) &&
             (step.calls_itself_a_fix() ||
              (step.at_fix.contains(test->spec.test) &&
               !uses_an_addition(services_, step.fix->change, step.fix->product, test->spec, seen.complaints)));
    };
    for (int retry = 0; retry < most_retries && seen.red.empty(); ++retry) {
      const Runnables tests = where(catalog_.passing_today(step.tests), is_worth_a_retry);
      if (tests.empty() || !keep_new_names(services_, step.fix->change, seen.complaints, step.trial.hunks)) break;
      Trial again{step.trial.hunks, tests};
      find_red_tests(services_, {&again});
      // What was kept may be the very fix, so a pass is an answer only if that was no more than a definition.
      const bool has_kept_little = step.undo.beyond(undo_of(again.hunks)).empty();
      for (const Runnable* test : has_kept_little ? again.seen.green : std::set<const Runnable*>()) {
        seen.green.insert(test);
        seen.no_answer.erase(test);
      }
      seen.red = again.seen.red;
      seen.complaints = again.seen.complaints;
    }
    if (!step.is_guess) step.fix->green.insert(seen.green.begin(), seen.green.end());
    propose(step, seen, true);
  }
}

/// A fix whose lines were rewritten, or whose bug other code keeps away today, can still show on its commits.
void GuardSearch::run_on_old_code(Step& step, Round round) {
  const Fix& fix = *step.fix;
  const Sightings& seen = step.trial.seen;
  if (fix.is_guarded() || step.undo.is_in_build_files || step.undo.parts == 0) return;
  const bool needs_new_name =
      !seen.no_answer.empty() && names_an_addition(services_, fix.change, fix.product, seen.complaints);
  const Runnables open = where(catalog_.passing_today(step.tests), [&](const Runnable* test) {
    if (step.passed_over.contains(test->spec.test) && step.passed_over.at(test->spec.test).why == Why::flaky)
      return false;
    if (!step.fits_todays_code() || !step.undo.is_whole()) return true;
    return seen.green.contains(test) ? round == Round::sources && step.calls_itself_a_fix()
                                     : !needs_new_name || step.calls_itself_a_fix();
  });
  const auto is_named = [&](const Runnable* test) { return round == Round::sources && !test->has_cases; };
  Sightings old;
  if (const Runnables others = where(open, std::not_fn(is_named)); !others.empty()) {
    const auto stays_product = [&](const std::string& file) { return !is_in(file, step.files); };
    const Strings product = where(fix.product, stays_product);
    old = find_red_tests(services_, old_code_without(services_, fix.change, fix.change.after, product), others);
    // The build or the tests of that time may not run with today's tools.
    const Runnables stuck = where(others, [&](const Runnable* test) { return old.no_answer.contains(test); });
    if (old.red.empty() && !stuck.empty() && step.calls_itself_a_fix() && !step.undo.is_whole())
      old = find_red_tests(services_, old_code_without(services_, fix.change, "", product), stuck);
  }
  for (const Runnable* test : where(open, is_named)) old.red.push_back({test->spec, {}, test});
  propose(step, old, false);
}

void GuardSearch::propose(Step& step, const Sightings& seen, bool is_on_todays_code) {
  constexpr std::size_t most_attempts = 3;
  constexpr std::size_t most_cases = 5;
  Fix& fix = *step.fix;
  const auto is_named = [&](const Sightings::Red& red) {
    return step.at_fix.contains(red.test.test) && !red.source->has_cases;
  };
  const auto hangs = [](const Sightings::Red& red) { return red.failure.kind == FailureKind::timeout; };
  const auto rank = [&](const Sightings::Red& red) {
    const std::string& name = red.test.test.name;
    return std::tuple(is_named(red), !hangs(red), length_of_mention(name, step.added),
                      nearest_file(name, step.files).first, -std::floor(red.source->today.value().seconds),
                      -std::ssize(name));
  };
  std::vector<Sightings::Red> reds = seen.red;
  std::ranges::stable_sort(reds, std::greater(), rank);
  for (const Sightings::Red& red : reds) {
    if (!red.test.adopted())
      return credit(fix, *std::ranges::find(known_, red.test.id, &Manifest::id), Account::Guard::generated_test);
    // All that the change brought are adopted, and otherwise one. A hang costs too much to prove twice.
    const bool is_brought =
        is_named(red) || (step.proposed.size() == 1 && step.proposed[0].size() < most_cases && red.source->has_cases &&
                          length_of_mention(red.test.test.name, step.added) > 0);
    if (step.proposed.size() == most_attempts) break;
    TestSpec test = red.test;
    if (red.source->is_command)
      test.test.file = file_for_command(catalog_.files_behind(test), step.files, test.test.name);
    const auto choice = catalog_.choice_of(test.test);
    if (!choice) continue;
    test.id = finding_id("", test.test.label());
    const BoundTest bound = services_.tools.bind(services_.workspace, {&test}).front();
    test.binding = bound.binding.value_or(Binding());
    if (test.binding.parts.empty()) {
      const Reason obstacle = bound.problem.empty() ? Reason("its file does not define it, so pawl cannot guard it",
                                                             "write that case as a test of its own, and adopt it")
                                                    : Reason("a file that it needs does not parse");
      step.pass_over(test.test, Why::inconclusive, obstacle.text);
      if (!step.is_own) fix.note_doubt(obstacle.within(test.test.label() + " fails with the fix undone, but "));
      continue;
    }
    if (!is_brought || hangs(red) || step.proposed.empty()) step.proposed.emplace_back();
    Candidate& candidate = step.proposed.back().emplace_back(
        Candidate{{.test = test, .proof = {fix.change.before, true, fix.change.after}}, *choice, {}, fix.is_under_way});
    if (is_named(red)) candidate.claim.at_fix = step.at_fix.at(test.test);
    // Half a fix may break what the whole bug never did, and so may the undo of a mere refactoring.
    const bool is_check = test.is_own_failure(red.failure, services_.layout());
    const bool is_the_bug = step.undo.is_whole()
                                ? step.calls_itself_a_fix() || is_check || red.failure.kind != FailureKind::exception
                                : is_check && (is_named(red) || length_of_mention(test.test.name, step.added) > 0);
    if (is_on_todays_code && is_the_bug && !changes_the_test(services_, test, step.trial.hunks)) {
      candidate.claim.proof.undo = undo_of(step.trial.hunks);
      candidate.claim.red = red.run;
    }
    // A trace needs a run of its own.
    if (!red.source->has_cases && !services_.tools.traits(test).has_coverage())
      candidate.claim.green = red.source->today.value();
  }
}

void GuardSearch::prove_proposed(Steps& steps) {
  while (true) {
    std::vector<Candidate> candidates;
    std::vector<Step*> owners;
    for (Step& step : steps) {
      if (step.proposed.empty()) continue;
      append(candidates, step.proposed.front());
      owners.resize(candidates.size(), &step);
      step.proposed.erase(step.proposed.begin());
    }
    if (candidates.empty()) return;
    adoption_.prove(candidates, true);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const Fix& fix = *owners[i]->fix;
      doubt_new_api(services_, adoption_, fix.change, fix.product, candidates[i]);
    }
    const auto regressions = adoption_.keep(candidates);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      Step& step = *owners[i];
      const std::optional<Manifest>& regression = regressions[i];
      if (!regression) {
        note_result(step, candidates[i]);
        continue;
      }
      credit(*step.fix, *regression, step.is_own ? Account::Guard::own_test : Account::Guard::other_test);
      step.passed_over.erase(regression->test);
      step.proposed.clear();
    }
  }
}

void GuardSearch::note_result(Step& step, const Candidate& candidate) {
  const TestRef& test = candidate.test().test;
  const Why why = why_of(candidate.evidence);
  const Reason reason = candidate.evidence.holds() ? "its manifest could not be written"
                                                   : explain(candidate.claim, candidate.evidence, services_.layout());
  // Old commits that tell nothing take nothing from what today's code has shown.
  const auto known = step.passed_over.find(test);
  if (known == step.passed_over.end() || known->second.why != Why::passes_without_fix || why != Why::inconclusive)
    step.pass_over(test, why, reason.text);
  if (!step.is_own) step.fix->note_doubt(reason.within(test.label() + " failed once with the fix undone, but "));
}

/// Says of the change's own tests what the runs so far have shown. A proof may say more.
void GuardSearch::note_unanswered(Step& step, Round round) {
  Fix& fix = *step.fix;
  const Sightings& seen = step.trial.seen;
  for (const auto& [test, reason] :
       round == Round::sources || step.is_guess ? decltype(seen.no_answer)() : seen.no_answer)
    fix.note_doubt(test->spec.test.label() + " does not run with the fix undone: " + reason.text);
  for (const Runnable* test : round == Round::sources ? step.tests : Runnables()) {
    const TestRef& name = test->spec.test;
    const TestRun& today = test->today.value();
    if (today.reason.cause == Cause::deselected) {
      ++deselected;
      fix.note_doubt("the project's settings deselect its own test " + name.label());
    } else if (!test->passes_today()) {
      step.pass_over(name, today.failure ? Why::fails_today : Why::inconclusive,
                     verdict_of(test->spec, today, services_.layout()).reason.within("it does not pass today: ").text);
    } else if (seen.no_answer.contains(test)) {
      const bool is_new =
          names_an_addition(services_, fix.change, fix.product, seen.no_answer.at(test).text + seen.complaints);
      step.pass_over(name, is_new ? Why::new_api : Why::inconclusive,
                     "it does not run without the change: " + seen.no_answer.at(test).text);
    } else if (seen.green.contains(test) && step.undo.is_whole() && !(test->has_cases && !seen.red.empty())) {
      step.pass_over(name, Why::passes_without_fix, "the test passes with its fix undone");
    }
    Strings unrun(today.skipped_cases.begin(), today.skipped_cases.end());
    for (const FailedCase& failed : today.failed_cases) unrun.push_back(failed.name);
    for (const auto& one : test->has_cases ? unrun : Strings()) {
      if (length_of_mention(one, step.added) == 0) continue;
      const bool is_skipped = today.skipped_cases.contains(one);
      step.pass_over({name.file, one}, is_skipped ? Why::inconclusive : Why::fails_today,
                     is_skipped ? "it is skipped" : "it does not pass today");
    }
  }
}

void GuardSearch::record_passed_over(Step& step) {
  Fix& fix = *step.fix;
  const bool has_run_them = std::ranges::any_of(fix.green, [](const Runnable* test) { return test->is_command; });
  for (auto& [test, one] : step.passed_over) {
    // The project's own command has judged what could not run by itself.
    const auto is_stuck = [&, &name = test](const Runnable* tried) {
      return tried->spec.test == name && tried->today.value().reason.cause == Cause::does_not_load;
    };
    if ((has_run_them || fix.is_guarded()) && std::ranges::any_of(fix.tried, is_stuck)) continue;
    if (one.why == Why::passes_without_fix && fix.undo.changes_dependencies && !fix.is_guarded())
      one = {test, one.commit, Why::inconclusive, "the fix may lie in a dependency, which pawl does not put back"};
    if (one.why != Why::passes_without_fix) fix.note_doubt("its own test " + test.label() + ": " + one.reason);
    result_.survey.value().passed_over.push_back(one);
  }
}

void GuardSearch::try_own_tests(const Fixes& fixes) {
  Steps steps;
  for (Fix* fix : fixes) steps.push_back(open_step(*fix, true));
  for (const Round round : {Round::sources, Round::detectors, Round::readers, Round::commands, Round::rest}) {
    begin_round(steps, [&](Step& step) { return tests_of_round(step, round); });
    run_on_todays_code(steps, true);
    for (Step& step : steps) note_unanswered(step, round);
    prove_proposed(steps);
    for (Step& step : steps) run_on_old_code(step, round);
    prove_proposed(steps);
  }
  for (Step& step : steps) record_passed_over(step);
}

void GuardSearch::try_other_tests(const Fixes& fixes) {
  Steps steps;
  for (Fix* fix : fixes) steps.push_back(open_step(*fix, false));
  const auto singly = [&](const Strings& files) {
    return where(catalog_.in_files(files),
                 [&](const Runnable* one) { return !services_.tools.traits(one->spec).is_in_a_suite; });
  };
  for (const Round round : {Round::readers, Round::rest, Round::commands}) {
    begin_round(steps, [&](Step& step) {
      const Fix& fix = *step.fix;
      if (fix.is_guarded() || !fix.undo.is_worth_trying()) return Runnables();
      if (round == Round::commands) return catalog_.other_commands(fix.product);
      const Strings& all = catalog_.test_files();
      Runnables tests = singly(round == Round::rest ? all : files_that_name(services_.workspace, fix.undo, all));
      append(tests, round == Round::rest ? catalog_.made_at_run_time() : catalog_.generated());
      return tests;
    });
    run_on_todays_code(steps, false);
    for (Step& step : steps) note_unanswered(step, round);
    prove_proposed(steps);
  }
  for (Fix* fix : catalog_.is_whole() ? Fixes() : fixes)
    fix->note_doubt({"only the named tests were tried", "name none, to try them all"});
}

}  // namespace pawl
