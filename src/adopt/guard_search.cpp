#include "adopt/guard_search.hpp"

#include <cmath>

#include "adopt/likely_tests.hpp"
#include "adopt/merged_fixes.hpp"
#include "adopt/new_names.hpp"
#include "adopt/old_code.hpp"
#include "adopt/passed_over.hpp"
#include "base/grouping.hpp"

namespace pawl {
namespace {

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

void GuardSearch::begin_round(Steps& steps, const std::function<Runnables(SearchStep&)>& choose) {
  Runnables all;
  for (SearchStep& step : steps) {
    std::set<const Runnable*> seen = step.fix->tried;
    step.tests = where(choose(step), [&](const Runnable* test) { return seen.insert(test).second; });
    append(all, step.tests);
  }
  catalog_.passing_today(all);
  for (SearchStep& step : steps) {
    step.trial = {step.undo.hunks, catalog_.passing_today(step.tests)};
    if (step.is_guess) continue;
    step.fix->tried.insert(step.tests.begin(), step.tests.end());
    step.fix->tried.insert(step.trial.tests.begin(), step.trial.tests.end());
  }
}

void GuardSearch::run_on_todays_code(Steps& steps, bool expects_red) {
  constexpr int most_retries = 3;
  std::vector<Trial*> together;
  for (SearchStep& step : steps) {
    if (!step.fits_todays_code()) continue;
    if (expects_red && step.calls_itself_a_fix()) {
      find_expected_reds(services_, step.trial);
    } else {
      together.push_back(&step.trial);
    }
  }
  find_red_tests(services_, together);
  for (SearchStep& step : steps) {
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
    drop_reds_of_later_edits(services_, step, catalog_.passing_today(step.tests));
    propose(step, seen, true);
  }
}

void GuardSearch::propose(SearchStep& step, const Sightings& seen, bool is_on_todays_code) {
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
      step.pass_over(test.test, PassedOver::Why::inconclusive, obstacle.text);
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
    std::vector<SearchStep*> owners;
    for (SearchStep& step : steps) {
      if (step.proposed.empty()) continue;
      append(candidates, step.proposed.front());
      owners.resize(candidates.size(), &step);
      step.proposed.erase(step.proposed.begin());
    }
    if (candidates.empty()) return;
    adoption_.prove(services_, candidates, true);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const Fix& fix = *owners[i]->fix;
      doubt_new_api(services_, adoption_, fix.change, fix.product, candidates[i]);
    }
    const auto regressions = adoption_.keep(candidates);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      SearchStep& step = *owners[i];
      const std::optional<Manifest>& regression = regressions[i];
      if (!regression) {
        note_failed_proof(services_, step, candidates[i]);
        continue;
      }
      credit(*step.fix, *regression, step.is_own ? Account::Guard::own_test : Account::Guard::other_test);
      step.passed_over.erase(regression->test);
      step.proposed.clear();
    }
  }
}

void GuardSearch::try_own_tests(const Fixes& fixes) {
  Steps steps;
  for (Fix* fix : fixes) steps.push_back(rounds_.open_own_step(*fix));
  for (const Round round : {Round::sources, Round::detectors, Round::readers, Round::commands, Round::rest}) {
    begin_round(steps, [&](SearchStep& step) { return rounds_.own_tests(step, round); });
    run_on_todays_code(steps, true);
    for (SearchStep& step : steps) deselected_ += note_unanswered(services_, step, round);
    prove_proposed(steps);
    for (SearchStep& step : steps)
      propose(step, find_reds_on_old_code(services_, step, round, catalog_.passing_today(step.tests)), false);
    prove_proposed(steps);
  }
  for (SearchStep& step : steps) append(result_.survey.value().passed_over, settle_passed_over(step));
}

void GuardSearch::run_other_rounds(Steps& steps) {
  for (const Round round : {Round::readers, Round::rest, Round::commands}) {
    begin_round(steps, [&](SearchStep& step) { return rounds_.other_tests(*step.fix, round); });
    run_on_todays_code(steps, false);
    for (SearchStep& step : steps) deselected_ += note_unanswered(services_, step, round);
    prove_proposed(steps);
  }
}

void GuardSearch::try_other_tests(const Fixes& fixes) {
  MergedFixes merged(services_);
  Steps steps;
  for (Fix* fix : fixes) steps.push_back(merged.open_step(*fix));
  run_other_rounds(steps);
  steps = merged.remaining_steps();
  run_other_rounds(steps);
  for (Fix* fix : catalog_.is_whole() ? Fixes() : fixes)
    fix->note_doubt({"only the named tests were tried", "name none, to try them all"});
}

}  // namespace pawl
