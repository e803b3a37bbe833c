#include "proof/prover.hpp"

#include "frameworks/judge.hpp"
#include "proof/commit_pair.hpp"
#include "proof/confirmation.hpp"
#include "proof/discovery.hpp"
#include "proof/remade_undo.hpp"
#include "proof/undo_trials.hpp"
#include "tree/role.hpp"

namespace pawl {

std::vector<Evidence> Prover::prove(const Workspace& tree, std::vector<Claim> claims,
                                    const ProofOptions& options) const {
  const ProofContext context{tree, tools_, runner_, history_, options};
  const Positions unseen = where(all_positions(claims.size()),
                                 [&](std::size_t i) { return !claims[i].green.ended_green() && !claims[i].is_gone; });
  std::vector<TestRun> runs = context.run(tree.trial(), pick(pointers_to(claims), unseen));
  for (std::size_t k = 0; k < unseen.size(); ++k) claims[unseen[k]].green = std::move(runs[k]);
  // A trial has no git-ignored program, because that was built from today's code whatever the trial's sources say.
  const Positions red =
      where(unseen, [&](std::size_t i) { return !claims[i].green.ended_green() && !claims[i].test.adopted(); });
  runs = context.run(tree, pick(pointers_to(claims), red));

  std::vector<Evidence> evidence(claims.size());
  Positions with_bug;
  Positions without;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    evidence[i].green = claims[i].green;
    evidence[i].proof = {claims[i].proof.commit, claims[i].proof.on_commit, claims[i].proof.fix};
    if (claims[i].green.ended_green() || claims[i].is_gone) {
      (claims[i].bug.is_known() ? with_bug : without).push_back(i);
    } else {
      evidence[i].outcome = Attempt::Outcome::fails_today;
    }
  }
  for (std::size_t k = 0; k < red.size(); ++k) {
    if (!runs[k].ended_green()) continue;
    evidence[red[k]].outcome = Attempt::Outcome::cannot_tell;
    evidence[red[k]].obstacle = verdict_of(claims[red[k]].test, claims[red[k]].green, tree.config.layout)
                                    .reason.within("it does not pass without the git-ignored files: ",
                                                   R"(give its target a "build" that makes them)");
  }
  discover(context, claims, evidence, without);
  confirm(context, claims, evidence, with_bug);
  return evidence;
}

std::vector<TestRun> Prover::run_on(const Workspace& tree, const std::string& commit,
                                    const std::vector<Claim>& claims) const {
  const ProofContext context{tree, tools_, runner_, history_, {}};
  return run_on_commit(context.focused_on(pointers_to(claims)).value_or(context), commit, pointers_to(claims));
}

bool Prover::can_undo_on(const Workspace& tree, const std::string& commit, const Claim& claim) const {
  const ProofContext then{
      tree.trial(history_.overlay_of(commit)), tools_, runner_, history_, {.observes = false}, {}, commit};
  const auto is_changed = [&](const auto& file) { return may_hold_a_fix(tree.config, file.first); };
  return std::ranges::any_of(then.tree.staged, is_changed) &&
         std::ranges::count(try_parts(then, {&claim}).front(), Observations::Part::State::cannot_try,
                            &PartTrial::state) == 0;
}

std::optional<RemadeUndo> Prover::merge_undo(const Workspace& tree, const std::string& commit, const Undo& undo) const {
  return carry_by_function({tree, tools_, runner_, history_, {}}, commit, undo);
}

bool Prover::shows(const Workspace& tree, const Claim& claim, const TestRun& run) const {
  const ProofContext context{tree, tools_, runner_, history_, {}};
  if (context.shows_bug(claim, run, Likeness::same_function)) return true;
  // Other code may give other wrong values, but it has to give them to the same check.
  Claim any_value = claim;
  for (Symptom& symptom : any_value.proof.symptoms) symptom.value.clear();
  return unmatched(any_value.proof.symptoms, run.symptoms, Match::certain).size() < claim.proof.symptoms.size();
}

}  // namespace pawl
