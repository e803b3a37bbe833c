#include "adopt/passed_over.hpp"

#include "adopt/likely_tests.hpp"
#include "adopt/new_names.hpp"
#include "frameworks/judge.hpp"

namespace pawl {
namespace {

using Why = PassedOver::Why;

Why why_of(const Evidence& evidence) {
  switch (evidence.outcome) {
    case Evidence::Outcome::passes_without_fix: return Why::passes_without_fix;
    case Evidence::Outcome::new_api: return Why::new_api;
    case Evidence::Outcome::flaky: return Why::flaky;
    case Evidence::Outcome::fails_today: return evidence.green.failure ? Why::fails_today : Why::inconclusive;
    default: return Why::inconclusive;
  }
}

}  // namespace

void note_failed_proof(const Services& services, SearchStep& step, const Candidate& candidate) {
  const TestRef& test = candidate.test().test;
  const Why why = why_of(candidate.evidence);
  const Reason reason = candidate.evidence.holds() ? "its manifest could not be written"
                                                   : explain(candidate.claim, candidate.evidence, services.layout());
  // Old commits that tell nothing take nothing from what today's code has shown.
  const auto known = step.passed_over.find(test);
  if (known == step.passed_over.end() || known->second.why != Why::passes_without_fix || why != Why::inconclusive)
    step.pass_over(test, why, reason.text);
  if (!step.is_own) step.fix->note_doubt(reason.within(test.label() + " failed once with the fix undone, but "));
}

std::size_t note_unanswered(const Services& services, SearchStep& step, Round round) {
  std::size_t deselected = 0;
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
                     verdict_of(test->spec, today, services.layout()).reason.within("it does not pass today: ").text);
    } else if (seen.no_answer.contains(test)) {
      const bool is_new =
          names_an_addition(services, fix.change, fix.product, seen.no_answer.at(test).text + seen.complaints);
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
  return deselected;
}

std::vector<PassedOver> settle_passed_over(SearchStep& step) {
  std::vector<PassedOver> settled;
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
    settled.push_back(one);
  }
  return settled;
}

}  // namespace pawl
