#include "proof/commit_pair.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "proof/old_trees.hpp"

namespace pawl {
namespace {

using Outcome = Evidence::Outcome;
using Likeness = Trials::Likeness;
using Patience = Trials::Patience;

/// A test that grew after its fix may fail there for later reasons. It still shows the fix if a case of it turns
/// green, or if it gets past the very statement that was recorded.
bool is_cured(const Trials& trials, const Claim& claim, const TestRun& red, const TestRun& fixed) {
  if (fixed.ended_green()) return true;
  if (claim.bug.kind.empty() || !fixed.failure) return false;
  if (std::ranges::any_of(red.failed_cases,
                          [&](const FailedCase& one) { return fixed.passed_cases.contains(one.name); }))
    return true;
  return trials.shows_bug(claim, red, Likeness::same_statement) &&
         !trials.shows_bug(claim, fixed, Likeness::same_statement) &&
         (fixed.failure->file != red.failure->file || fixed.failure->line > red.failure->line || !claim.test.adopted());
}

/// Returns whether another laying could tell more.
bool conclude(const Trials& trials, Case& one, TestRun red, const TestRun& fixed, Laying laying) {
  Evidence& evidence = one.evidence;
  const Claim& claim = one.claim;
  const bool is_bug = trials.shows_bug(claim, red, Likeness::any_assertion);
  evidence.had_todays_runner_files = laying != Laying::old_runner;
  if (is_bug && is_cured(trials, claim, red, fixed)) {
    trials.prove(one, Evidence::Pair::commits, std::move(red));
    return false;
  }
  const bool cannot_start = red.reason.cause == Cause::does_not_load || trials.lacks_name(claim, red);
  if (fixed.ended_green() && cannot_start && claim.bug.kind.empty()) {
    evidence.outcome = Outcome::new_api;
  } else if (fixed.ended_green() && red.failure && !cannot_start) {
    evidence.outcome = Outcome::another_bug;
  } else if (is_bug && fixed.failure && !trials.lacks_name(claim, fixed) && fixed.failure->key == red.failure->key) {
    evidence.outcome = Outcome::fails_with_fix;
  } else if (evidence.outcome != Outcome::cannot_tell) {
    return true;
  } else if (laying != Laying::old_runner || evidence.obstacle.empty()) {
    const TestRun& odd = is_bug ? fixed : red;
    const std::string side = is_bug ? "with the fix " + short_commit(evidence.proof.fix)
                                    : "on the buggy commit " + short_commit(evidence.proof.commit);
    evidence.obstacle =
        (odd.failure ? Reason("it fails with " + odd.failure->headline()) : odd.reason).within(side + ": ");
  }
  const bool is_settled = fixed.ended_green() && (red.failure || laying >= Laying::fixs_build);
  evidence.red = std::move(red);
  return !is_settled;
}

Cases run_pair(const Trials& trials, const Cases& cases, Laying laying, const Workspace& before,
               const std::function<std::optional<Workspace>(const Cases&)>& make_after) {
  std::vector<TestRun> runs = trials.run(before, cases, Patience::short_if_hang);
  Cases suspects;
  std::vector<TestRun> red;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (runs[i].ended_green()) {
      cases[i]->evidence.outcome = Outcome::passes_without_fix;
    } else {
      suspects.push_back(cases[i]);
      red.push_back(std::move(runs[i]));
    }
  }
  if (suspects.empty()) return {};
  const auto after = make_after(suspects);
  const std::vector<TestRun> fixed = after ? trials.run(*after, suspects, Patience::usual) : std::vector<TestRun>();
  Cases open;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    if (conclude(trials, *suspects[i], std::move(red[i]), after ? fixed[i] : suspects[i]->evidence.green, laying))
      open.push_back(suspects[i]);
  }
  return open;
}

/// A build that fails without naming the test's file would fail for each of its neighbours too.
bool is_broken_elsewhere(const Trials& trials, const Case& one) {
  const Reason& reason = one.evidence.red.reason;
  return one.evidence.outcome == Outcome::cannot_tell && reason.cause == Cause::does_not_load &&
         trials.framework(one).builds(trials.tree.config, one.claim.test) &&
         !contains(reason.text, fs::path(one.claim.test.test.file).filename().string());
}

void begin(const Change& change, const Cases& cases) {
  for (Case* one : cases) one->evidence = {.proof = {change.before, true, change.after}, .green = one->evidence.green};
}

void give_up(const Error& error, const Cases& cases) {
  for (Case* one : cases) {
    if (one->evidence.outcome == Outcome::cannot_tell) one->evidence.obstacle = error;
  }
}

}  // namespace

void try_commit_pair(const Trials& trials, const Change& change, const Cases& cases) {
  if (cases.empty()) return;
  begin(change, cases);
  try {
    const OldTrees trees(trials, change);
    std::map<std::pair<std::string, Laying>, Reason> broken_builds;
    try_layings(trees, cases, [&](const Cases& open, Laying laying, const Workspace& before) {
      Case& first = *open.front();
      if (laying > Laying::fixs_build && first.evidence.outcome == Outcome::new_api) return Cases();
      const std::pair key(first.claim.test.test.file, laying);
      if (broken_builds.contains(key) && first.evidence.outcome == Outcome::cannot_tell) {
        for (Case* one : open) one->evidence.obstacle = broken_builds[key];
        return open;
      }
      Cases rest = run_pair(trials, open, laying, before, [&](const Cases&) -> std::optional<Workspace> {
        Workspace after = trees.after(open, laying);
        if (after.staged == trials.tree.staged) return std::nullopt;  // Today's run was in that very tree.
        return after;
      });
      if (is_broken_elsewhere(trials, first)) broken_builds[key] = first.evidence.obstacle;
      return rest;
    });
  } catch (const Error& error) {
    give_up(error, cases);
  }
}

void try_commit_pair_as_it_was(const Trials& trials, const Change& change, const Cases& cases) {
  if (cases.empty()) return;
  try {
    Trials then = trials;
    then.tree = trials.tree.trial(trials.history.overlay_of(change.after));
    std::vector<Case> old_cases;
    for (const Case* one : cases) {
      Manifest& test = old_cases.emplace_back(*one).claim.test;
      test.test = one->claim.at_fix.value_or(test.test);
      test.binding = {};
      test.binding = trials.tools.bind(then.tree, {&test}).front().binding.value_or(Binding());
    }
    Cases present;
    for (auto& one : old_cases) {
      if (!one.claim.test.binding.files.empty()) present.push_back(&one);
    }
    std::vector<TestRun> at_fix = then.run(then.tree, present, Patience::usual);
    for (std::size_t i = 0; i < present.size(); ++i) present[i]->evidence.green = std::move(at_fix[i]);
    std::erase_if(present, [](const Case* one) { return one->evidence.green.reason.cause == Cause::does_not_load; });
    try_commit_pair(then, change, present);
    for (Case* old : present) {
      Case& one = *cases[old - old_cases.data()];
      old->evidence.green = std::move(one.evidence.green);
      one.evidence = std::move(old->evidence);
      one.claim.test.time_limit = old->claim.test.time_limit;
    }
  } catch (const Error& error) {
    give_up(error, cases);
  }
}

std::vector<TestRun> run_on_commit(const Trials& trials, const std::string& commit, const Cases& cases) {
  std::map<const Case*, TestRun> runs;
  try {
    try_layings(OldTrees(trials, {commit, commit}), cases,
                [&](const Cases& open, Laying /*laying*/, const Workspace& tree) {
                  std::vector<TestRun> results = trials.run(tree, open, Patience::usual);
                  for (std::size_t i = 0; i < open.size(); ++i) runs[open[i]] = std::move(results[i]);
                  return where(open, [&](const Case* one) { return runs[one].outcome == TestRun::Outcome::not_run; });
                });
  } catch (const Error& error) {
    for (const Case* one : cases) runs[one].reason = error;
  }
  std::vector<TestRun> ordered;
  for (const Case* one : cases) ordered.push_back(std::move(runs[one]));
  return ordered;
}

}  // namespace pawl
