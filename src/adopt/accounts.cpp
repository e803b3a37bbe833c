#include "adopt/accounts.hpp"

#include <fmt/format.h>

#include "store/manifest_file.hpp"

namespace pawl {
namespace {

using State = Account::State;

std::string count_tests(const Fix& fix) {
  std::size_t passed = 0;
  std::size_t skipped = 0;
  std::size_t broken = 0;
  for (const Runnable* test : fix.tried) {
    // It is counted for its run without the detector.
    if (test->spec.adopted() && !test->spec.receipt.detector.empty()) continue;
    if (fix.green.contains(test)) passed += test->has_cases ? test->passing.size() : 1;
    const TestRun& today = test->today.value();
    if (test->passes_today()) {
      skipped += today.skipped_cases.size();
      broken += test->fallback == nullptr ? today.failed_cases.size() : 0;
    } else {
      ++(today.failure || today.was_prevented() ? broken : skipped);
    }
  }
  if (fix.tried.empty()) return "the project has no test that could notice";
  return fmt::format("{} {} without it{}{}", count_of(passed, "test"), passed == 1 ? "passes" : "pass",
                     skipped == 0 ? "" : fmt::format("; {} skipped", skipped),
                     broken == 0 ? "" : fmt::format("; {} left out for not passing today", broken));
}

}  // namespace

std::vector<Manifest> regressions_in_force(const Services& services) {
  std::vector<Manifest> found;
  for (const auto& file : manifest_paths(services.workspace.root, services.config())) {
    try {
      auto manifest = load_manifest(services.workspace.root, services.config(), fs::path(file).stem());
      if (manifest && !manifest->retired) found.push_back(std::move(*manifest));
    } catch (const Error&) {
      continue;  // It guards nothing, and `check` names it.
    }
  }
  std::erase_if(found, [&](const Manifest& one) { return !services.workspace.read(one.test.file); });
  return found;
}

bool was_made_for(const Manifest& regression, const Fix& fix, const Strings& commits) {
  const Proof& proof = regression.proof;
  if (proof.fix.empty() ? proof.commit == fix.change.before && (regression.adopted() || !proof.undo.empty())
                        : is_in(proof.fix, commits))
    return true;
  // After a squash or a rebase the commits differ, but the lines are the same.
  return !proof.undo.empty() && std::ranges::all_of(proof.undo, [&](const Hunk& stored) {
    return std::ranges::any_of(fix.undo.hunks, [&](const PlacedHunk& one) {
      return std::tie(one.hunk.file, one.hunk.fixed, one.hunk.buggy, one.hunk.above) ==
             std::tie(stored.file, stored.fixed, stored.buggy, stored.above);
    });
  });
}

void credit(Fix& fix, const Manifest& regression, Account::Guard guard) {
  Account& account = *fix.account;
  if (is_in(regression.id, account.regressions)) return;
  account.guard = account.guard == Account::Guard::none ? guard : std::min(account.guard, guard);
  account.state = State::guarded;
  account.regressions.push_back(regression.id);
  account.tests.push_back(regression.adopted() ? regression.test.label() : regression.test.file);
  append(fix.guarded_lines, regression.proof.undo);
  const std::size_t all = fix.undo.beyond({}).size();
  const std::size_t left = fix.undo.beyond(fix.guarded_lines).size();
  account.reason = fix.guarded_lines.empty() ? "with no undo"
                   : left > 0 && left < all  ? fmt::format("in part ({} of {} hunks)", all - left, all)
                                             : "";
}

void close_account(Fix& fix) {
  const FixUndo& undo = fix.undo;
  Account& account = *fix.account;
  const auto broken = std::ranges::count_if(fix.tried, [](const Runnable* test) {
    return !test->passes_today() && (test->today.value().failure || test->today.value().was_prevented());
  });
  // A test of its own that could not run might have shown the fix on its commits.
  if (undo.hunks.empty() && undo.lost > 0 && !undo.was_edited && (broken == 0 || undo.is_reverted)) {
    account.state = State::rewritten;
    account.reason = undo.is_reverted ? "it was reverted" : "its lines are gone";
    return;
  }
  if (undo.hunks.empty() && undo.was_edited) {
    fix.note_doubt(
        {"its lines were edited since, so it cannot be undone by itself",
         "prove a test on the commits around it: pawl adopt FILE::TEST --fix " + short_commit(fix.change.after)});
  } else if (!undo.is_whole()) {
    fix.note_doubt(fmt::format("later changes keep {} of its {} from being undone{}", undo.lost,
                               count_of(undo.parts, "hunk"),
                               undo.is_worth_trying() ? ", and no test notices the rest" : ""));
  }
  // A few tests fail anywhere. Where many do, the project is not set up, and the one that would notice may be among
  // them.
  if (4 * broken > std::ssize(fix.tried) && (broken > 1 || fix.green.empty()))
    fix.note_doubt(fmt::format("{} of {} fail or do not run today", broken, count_of(fix.tried.size(), "test")));
  if (!fix.tried.empty() && fix.green.empty()) fix.note_doubt("no test has run without it");
  account.state = fix.doubt.empty() ? State::unguarded : State::inconclusive;
  account.reason = fix.doubt.empty() ? count_tests(fix) : fix.doubt.describe();
}

}  // namespace pawl
