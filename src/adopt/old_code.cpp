#include "adopt/old_code.hpp"

#include "adopt/new_names.hpp"
#include "base/grouping.hpp"

namespace pawl {
namespace {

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

/// One run of the tests as the change brought them rules out many, where a proof on old commits takes several runs.
/// Returns those that are still in question.
Runnables rule_out_as_brought(const Services& services, SearchStep& step, const Runnables& tests) {
  const Fix& fix = *step.fix;
  // Any other test may only have a neighbour that does not compile, and the prover can take that out.
  const auto is_whole_file = [&](const Runnable* test) {
    return services.tools.reader(test->spec).is_whole_file(test->spec.test);
  };
  const Runnables unlikely = where(tests, [&](const Runnable* test) {
    const auto then = step.at_fix.find(test->spec.test);
    return then != step.at_fix.end() && then->second == then->first &&
           (!step.calls_itself_a_fix() || (is_whole_file(test) && step.trial.seen.no_answer.contains(test)));
  });
  if (unlikely.empty()) return tests;
  const Workspace old = old_code_without(services, fix.change, fix.change.after, fix.product);
  const bool is_all_undone = std::ranges::all_of(fix.product, [&](const std::string& file) {
    return old.state(file) == services.history.state(fix.change.before, file);
  });
  const Sightings seen = find_red_tests(services, old, unlikely);
  return where(tests, [&](const Runnable* test) {
    const TestRef& name = test->spec.test;
    const std::string said = seen.no_answer.contains(test) ? seen.no_answer.at(test).text : "";
    // A test that has grown since may guard a fix, but does not make one of any other change.
    if (seen.green.contains(test) && is_all_undone && !step.calls_itself_a_fix()) {
      step.pass_over(name, PassedOver::Why::passes_without_fix,
                     "the test passes before the fix, on " + short_commit(fix.change.before));
    } else if (is_whole_file(test) && contains(said, fs::path(name.file).filename().native()) &&
               uses_an_addition(services, fix.change, fix.product, test->spec, said)) {
      step.pass_over(name, PassedOver::Why::new_api, "it does not run without the change: " + said);
    } else {
      return true;
    }
    return false;
  });
}

}  // namespace

Sightings find_reds_on_old_code(const Services& services, SearchStep& step, Round round, const Runnables& tests) {
  const Fix& fix = *step.fix;
  const Sightings& seen = step.trial.seen;
  if (fix.is_guarded() || step.undo.is_in_build_files || step.undo.parts == 0) return {};
  const bool needs_new_name =
      !seen.no_answer.empty() && names_an_addition(services, fix.change, fix.product, seen.complaints);
  const Runnables open = where(tests, [&](const Runnable* test) {
    if (step.passed_over.contains(test->spec.test) &&
        step.passed_over.at(test->spec.test).why == PassedOver::Why::flaky)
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
    old = find_red_tests(services, old_code_without(services, fix.change, fix.change.after, product), others);
    // The build or the tests of that time may not run with today's tools.
    const Runnables stuck = where(others, [&](const Runnable* test) { return old.no_answer.contains(test); });
    if (old.red.empty() && !stuck.empty() && step.calls_itself_a_fix() && !step.undo.is_whole())
      old = find_red_tests(services, old_code_without(services, fix.change, "", product), stuck);
  }
  for (const Runnable* test : rule_out_as_brought(services, step, where(open, is_named)))
    old.red.push_back({test->spec, {}, test});
  return old;
}

}  // namespace pawl
