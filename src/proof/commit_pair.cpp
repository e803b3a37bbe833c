#include "proof/commit_pair.hpp"

#include "frameworks/judge.hpp"
#include "proof/old_trees.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

Positions cured_cases(const TestRun& red, const TestRun& fixed) {
  return where(all_positions(red.failed_cases.size()), [&](std::size_t i) {
    const std::string& name = red.failed_cases[i].name;
    return fixed.passed_cases.contains(name) && std::ranges::count(fixed.failed_cases, name, &FailedCase::name) == 0;
  });
}

/// Cases that fail with the fix too are about later bugs.
void keep_cured_cases(TestRun& red, const TestRun& fixed) {
  const Positions cured = cured_cases(red, fixed);
  if (cured.empty() || !red.failure || !fixed.failure) return;
  red.symptoms = pick(red.symptoms, cured);
  red.failed_cases = pick(red.failed_cases, cured);
  red.failure = red.failed_cases.front().failure;
}

/// A test that grew after its fix may fail there for later reasons. It still shows the fix if a case of it turns
/// green, or if it gets past the very statement that was recorded.
bool is_cured(const ProofContext& context, const Claim& claim, const TestRun& red, const TestRun& fixed) {
  if (fixed.ended_green()) return true;
  if (!fixed.failure) return false;
  if (!cured_cases(red, fixed).empty()) return true;
  return claim.bug.is_known() && context.shows_bug(claim, red, Likeness::same_statement) &&
         !context.shows_bug(claim, fixed, Likeness::same_statement) &&
         (fixed.failure->file != red.failure->file || fixed.failure->line > red.failure->line || !claim.test.adopted());
}

/// Improves on the attempt with one more pair of runs. Returns whether taking more from today could tell more.
bool conclude(const ProofContext& context, const Claim& claim, TestRun red, const TestRun& fixed, FromToday from_today,
              Attempt& attempt) {
  if (!claim.bug.is_known()) keep_cured_cases(red, fixed);
  // Which symptoms it has is asked later, as for an undo.
  Claim by_signature = claim;
  by_signature.proof.symptoms.clear();
  const bool is_bug = context.shows_bug(claim, red, Likeness::same_function) ||
                      context.shows_bug(by_signature, red, Likeness::same_function);
  const bool cannot_start = red.reason.cause == Cause::does_not_load || context.lacks_name(claim, red);
  if (is_bug && is_cured(context, by_signature, red, fixed)) {
    attempt = proved_by(claim, Attempt::Pair::commits, attempt.proof, std::move(red));
    attempt.had_todays_runner_files = from_today != FromToday::old_runner;
    return false;
  }
  if (fixed.ended_green() && cannot_start && !claim.bug.is_known()) {
    attempt.outcome = Outcome::new_api;
  } else if (fixed.ended_green() && red.failure && !cannot_start) {
    attempt.outcome = Outcome::another_bug;
  } else if (is_bug && fixed.failure && !context.lacks_name(claim, fixed) && fixed.failure->key == red.failure->key) {
    attempt.outcome = Outcome::fails_with_fix;
  } else if (attempt.outcome != Outcome::cannot_tell) {
    return true;
  } else if (from_today != FromToday::old_runner || attempt.obstacle.empty()) {
    const TestRun& odd = is_bug ? fixed : red;
    const std::string side = is_bug ? "with the fix " + short_commit(attempt.proof.fix)
                                    : "on the buggy commit " + short_commit(attempt.proof.commit);
    attempt.obstacle = with_refused_write(odd.failure ? "it fails with " + odd.failure->headline() : odd.reason, odd)
                           .within(side + ": ");
  }
  const bool is_settled = fixed.ended_green() && (red.failure || from_today >= FromToday::fixs_build);
  attempt.red = std::move(red);
  return !is_settled;
}

/// A build that fails without naming the test's file would fail for each of its neighbours too.
bool is_broken_elsewhere(const ProofContext& context, const Claim& claim, const Attempt& attempt) {
  const Reason& reason = attempt.red.reason;
  return attempt.outcome == Outcome::cannot_tell && reason.cause == Cause::does_not_load && context.builds(claim) &&
         !contains(reason.text, fs::path(claim.test.test.file).filename().string());
}

/// With the tests that `tree` has, which holds the code of the fix. Nothing if none of them passes there.
std::optional<Attempts> try_tests_in(const ProofContext& context, const Workspace& tree, const Change& change,
                                     const Claims& claims) {
  ProofContext then = context;
  then.tree = tree;
  std::vector<Claim> old;
  old.reserve(claims.size());
  Claims present;
  for (const Claim* claim : claims) {
    TestSpec& test = old.emplace_back(*claim).test;
    test.test = claim->at_fix.value_or(test.test);
    test.binding = {};
    test.binding = context.tools.bind(then.tree, {&test}).front().binding.value_or(Binding());
    if (!test.binding.files.empty()) present.push_back(&old.back());
  }
  std::vector<TestRun> at_fix = then.run(then.tree, present);
  for (std::size_t i = 0; i < present.size(); ++i) old[present[i] - old.data()].green = std::move(at_fix[i]);
  if (std::ranges::none_of(present, [](const Claim* claim) { return claim->green.ended_green(); })) return std::nullopt;
  std::erase_if(present, [](const Claim* claim) { return claim->green.reason.cause == Cause::does_not_load; });
  Attempts made = try_commit_pair(then, change, present);
  Attempts attempts(claims.size());
  for (std::size_t i = 0; i < present.size(); ++i) attempts[present[i] - old.data()] = std::move(made[i]);
  return attempts;
}

}  // namespace

Attempts try_commit_pair(const ProofContext& context, const Change& change, const Claims& claims) {
  if (claims.empty()) return {};
  std::map<const Claim*, Attempt> attempts;
  for (const Claim* claim : claims) attempts[claim].proof = {change.before, true, change.after};
  const OldTrees trees(context, change);
  std::map<std::pair<std::string, FromToday>, Reason> broken_builds;
  try_old_trees(trees, claims, [&](const Claims& open, FromToday from_today, const Workspace& before) {
    const Attempt& first = attempts[open.front()];
    if (from_today > FromToday::fixs_build && first.outcome == Outcome::new_api) return Claims();
    const std::pair key(open.front()->test.test.file, from_today);
    if (broken_builds.contains(key) && first.outcome == Outcome::cannot_tell) {
      for (const Claim* claim : open) attempts[claim].obstacle = broken_builds[key];
      return open;
    }
    std::vector<TestRun> red = context.run(before, open, {ProofContext::Limit::short_for_new_bug});
    const Positions suspects = where(all_positions(open.size()), [&](std::size_t i) {
      if (red[i].ended_green()) attempts[open[i]].outcome = Outcome::passes_without_fix;
      return !red[i].ended_green();
    });
    const Workspace after = trees.after(open, from_today);
    const bool is_today = after.staged == context.tree.staged;
    const std::vector<TestRun> fixed =
        context.run(after, is_today ? Claims() : pick(open, suspects), {ProofContext::Limit::short_for_new_bug});
    Claims rest;
    for (std::size_t k = 0; k < suspects.size(); ++k) {
      const Claim* claim = open[suspects[k]];
      if (conclude(context, *claim, std::move(red[suspects[k]]), is_today ? claim->green : fixed[k], from_today,
                   attempts[claim]))
        rest.push_back(claim);
    }
    if (is_broken_elsewhere(context, *open.front(), first)) broken_builds[key] = first.obstacle;
    return rest;
  });
  Attempts ordered;
  for (const Claim* claim : claims) ordered.push_back(std::move(attempts[claim]));
  return ordered;
}

Attempts try_commit_pair_as_it_was(const ProofContext& context, const Change& change, const Claims& claims) {
  if (auto attempts =
          try_tests_in(context, context.tree.trial(context.history.overlay_of(change.after)), change, claims))
    return *attempts;
  // The build of that time may not work with today's tools.
  Overlay old_tests;
  for (const Claim* claim : claims) {
    const std::string file = claim->at_fix.value_or(claim->test.test).file;
    old_tests[file] = context.history.state(change.after, file);
  }
  const Workspace tree = OldTrees(context, change).after(claims, FromToday::todays_build).trial(old_tests);
  return try_tests_in(context, tree, change, claims).value_or(Attempts(claims.size()));
}

std::vector<TestRun> run_on_commit(const ProofContext& context, const std::string& commit, const Claims& claims) {
  if (claims.empty()) return {};
  std::map<const Claim*, TestRun> runs;
  try {
    try_old_trees(OldTrees(context, {commit, commit}), claims,
                  [&](const Claims& open, FromToday /*from_today*/, const Workspace& tree) {
                    std::vector<TestRun> results = context.run(tree, open);
                    for (std::size_t i = 0; i < open.size(); ++i) runs[open[i]] = std::move(results[i]);
                    return where(open,
                                 [&](const Claim* one) { return runs[one].outcome == TestRun::Outcome::not_run; });
                  });
  } catch (const Error& error) {
    for (const Claim* claim : claims) runs[claim].reason = error;
  }
  std::vector<TestRun> ordered;
  for (const Claim* claim : claims) ordered.push_back(std::move(runs[claim]));
  return ordered;
}

}  // namespace pawl
