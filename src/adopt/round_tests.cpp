#include "adopt/round_tests.hpp"

#include "adopt/likely_tests.hpp"
#include "base/grouping.hpp"

namespace pawl {

SearchStep RoundTests::open_own_step(Fix& fix) const {
  SearchStep step{&fix, true, fix.undo};
  step.files = fix.brought.unread;
  step.is_guess = step.files.empty() && fix.brought.tests.empty();
  if (step.is_guess) {
    step.files = guess_test_files(services_, fix.change, fix.product, true);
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

Runnables RoundTests::tests_in_sources(SearchStep& step) {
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

Runnables RoundTests::own_tests(SearchStep& step, Round round) {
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
  return single_tests(round == Round::readers ? readers : tries_rest ? catalog_.test_files() : Strings());
}

Runnables RoundTests::other_tests(const Fix& fix, Round round) {
  if (fix.is_guarded() || !fix.undo.is_worth_trying()) return {};
  if (round == Round::commands) return catalog_.other_commands(fix.product);
  const Strings& all = catalog_.test_files();
  Runnables tests = single_tests(round == Round::rest ? all : files_that_name(services_.workspace, fix.undo, all));
  append(tests, round == Round::rest ? catalog_.made_at_run_time() : catalog_.generated());
  return tests;
}

Runnables RoundTests::single_tests(const Strings& files) {
  return where(catalog_.in_files(files),
               [&](const Runnable* one) { return !services_.tools.traits(one->spec).is_in_a_suite; });
}

}  // namespace pawl
