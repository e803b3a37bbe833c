#include "proof/repeats.hpp"

#include <fmt/format.h>

#include "proof/commit_pair.hpp"
#include "proof/shared_trees.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

void spoil(Attempt& proof, const std::string& how) {
  proof.outcome = Outcome::flaky;
  proof.obstacle = {"the test is flaky: " + how, "make it give the same result on every run", Cause::flaky};
}

/// Keeps the symptoms of `part` that were seen again, without a value that differs. Returns whether any was.
bool keep_steady(Symptoms& symptoms, int part, const Symptoms& again) {
  bool has_any = false;
  std::erase_if(symptoms, [&](Symptom& one) {
    if (one.part != part) return false;
    const auto is_seen = [&] {
      return std::ranges::any_of(again, [&](const Symptom& seen) {
        return match(one, seen) == Match::certain && (!one.value.empty() || seen.test_case == one.test_case);
      });
    };
    if (!is_seen()) one.value.clear();
    has_any = has_any || is_seen();
    return !is_seen();
  });
  return has_any;
}

void repeat_green(const ProofContext& context, const Claims& claims, Attempts& proofs) {
  const Positions open = where(all_positions(claims.size()),
                               [&](std::size_t i) { return proofs[i].holds() && !claims[i]->passes_steadily; });
  const std::vector<TestRun> runs = context.run(context.tree.trial(), pick(claims, open));
  for (std::size_t k = 0; k < open.size(); ++k) {
    if (!runs[k].ended_green())
      spoil(proofs[open[k]], "with its fix it passed, and then " +
                                 (runs[k].failure ? "failed with " + runs[k].failure->headline() : "did not run"));
  }
}

void repeat_red(const ProofContext& context, const Claims& claims, Attempts& proofs) {
  std::vector<UndoneRun> undone;
  std::vector<std::pair<std::size_t, int>> owners;
  Positions on_commits;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Proof& proof = proofs[i].proof;
    if (!proofs[i].holds()) continue;
    if (proof.undo.empty() && proofs[i].pair == Attempt::Pair::commits) on_commits.push_back(i);
    for (const auto& [part, undo] : parts_of(proof.undo)) {
      undone.push_back(
          {claims[i], std::make_shared<Hunks>(place_undo(context.tree, undo).placed), of_part(proof.symptoms, part)});
      owners.emplace_back(i, part);
    }
  }
  std::vector<TestRun> runs = run_undone(context, undone);
  const Attempts on_old_code =
      context.by_group(pick(claims, on_commits), same_fix, [&](const ProofContext& share, const Claims& group) {
        const Proof& proof = proofs[std::ranges::find(claims, group.front()) - claims.begin()].proof;
        Attempts attempts;
        for (TestRun& run : run_on_commit(share.focused_on(group).value_or(share), proof.commit, group))
          attempts.push_back({.red = std::move(run)});
        return attempts;
      });
  for (std::size_t k = 0; k < on_commits.size(); ++k) {
    runs.push_back(on_old_code[k].red);
    owners.emplace_back(on_commits[k], 0);
  }
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const auto [i, part] = owners[k];
    Proof& proof = proofs[i].proof;
    // The first run may have left out neighbours that do not compile without the fix.
    if (runs[k].reason.cause == Cause::does_not_load || keep_steady(proof.symptoms, part, runs[k].symptoms)) continue;
    if (part > 0) {
      std::erase_if(proof.undo, [number = part](const Hunk& hunk) { return hunk.part == number; });
    } else {
      spoil(proofs[i], fmt::format("without its fix it failed, and then {}",
                                   runs[k].failure ? "failed in another way" : "passed"));
    }
  }
}

}  // namespace

Attempts repeat_proofs(const ProofContext& context, const Claims& claims, Attempts proofs) {
  // Each half in a row, so that its tree is built once.
  ProofContext red = context;
  for (int round = 1; round < context.tree.config.replays; ++round) {
    repeat_red(red, claims, proofs);
    // One round has shown that the reds hold with a new build. The others only look for chance.
    red.options.may_keep_build =
        std::ranges::all_of(proofs, [](const Attempt& proof) { return !proof.holds() || proof.red.kept_build; });
  }
  for (int round = 1; round < context.tree.config.replays; ++round) repeat_green(context, claims, proofs);
  return proofs;
}

}  // namespace pawl
