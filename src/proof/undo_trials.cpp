#include "proof/undo_trials.hpp"

#include "frameworks/judge.hpp"
#include "proof/remade_undo.hpp"

namespace pawl {
namespace {

using PartState = Observations::Part::State;

/// A part whose state is not known yet, and what is left to try for it.
struct OpenPart {
  const Claim* claim;
  PartTrial* trial;
  std::vector<RemadeUndo> undos = {};
};

/// Where each undo stands today. Finding that is slow in rewritten code, and hundreds of tests may have the same undo.
class UndoPlaces {
 public:
  explicit UndoPlaces(const ProofContext& context) : context_(context) {}

  const Placement& placed(const Undo& part) {
    const auto [entry, is_new] = placed_.try_emplace(part);
    if (is_new) entry->second = place_undo(context_.tree, part);
    return entry->second;
  }

  const std::vector<RemadeUndo>& remade(const Claim& claim, const Undo& part) {
    const auto [entry, is_new] = remade_.try_emplace({claim.accepted, claim.proof.fix, part});
    if (is_new) entry->second = remake_undo(context_, claim, part);
    return entry->second;
  }

 private:
  const ProofContext& context_;
  std::map<Undo, Placement> placed_;
  std::map<std::tuple<std::string, std::string, Undo>, std::vector<RemadeUndo>> remade_;
};

UndoneRun in_own_tree(const Claim* claim, const Hunks& hunks) { return {claim, std::make_shared<Hunks>(hunks)}; }

Reason why_no_proof(const TestRun& run) {
  return with_refused_write(run.failure ? "it fails with " + run.failure->headline() : run.reason, run)
      .within("with the fix undone: ");
}

/// The undos of the regressions that are not being proved.
std::vector<UndoneRun> bystanders(const ProofContext& context, const Claims& claims, UndoPlaces& places) {
  std::set<std::string> proved;
  for (const Claim* claim : claims) proved.insert(claim->test.id);
  std::vector<UndoneRun> runs;
  for (const TestSpec* other : context.options.all_regressions) {
    for (const auto& [number, undo] :
         proved.contains(other->id) ? std::map<int, Undo>() : parts_of(other->proof.undo)) {
      const Placement& placement = places.placed(undo);
      if (placement.is_exact() && !placement.is_reverted())
        runs.push_back({nullptr, std::make_shared<Hunks>(placement.placed),
                        of_part(symptoms_of(context, *other, other->proof), number), other});
    }
  }
  return runs;
}

/// Returns the parts with which the test neither passed nor failed as a bug could.
std::vector<OpenPart> try_fitting(const ProofContext& context, std::vector<UndoneRun> runs,
                                  const std::vector<PartTrial*>& trials) {
  std::vector<TestRun> results = run_undone(context, runs);
  // A bug that shows only now and then gets more than one chance.
  for (int round = 1; round < context.tree.config.replays; ++round) {
    const Positions green =
        where(all_positions(trials.size()), [&](std::size_t i) { return results[i].ended_green(); });
    for (const std::size_t i : green) runs[i].symptoms.clear();
    std::vector<TestRun> again = run_undone(context, pick(runs, green));
    for (std::size_t k = 0; k < green.size(); ++k) results[green[k]] = std::move(again[k]);
  }
  std::vector<OpenPart> open;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    PartTrial& trial = *trials[i];
    trial.run = std::move(results[i]);
    trial.failing = failing_checks(context, *runs[i].claim, trial.run);
    if (trial.run.ended_green() || !trial.failing.empty()) {
      trial.state = PartState::tried;
    } else {
      trial.obstacle = why_no_proof(trial.run);
      open.push_back({runs[i].claim, &trial});
    }
  }
  return open;
}

/// Takes what a remade undo showed beside its control, unless the old lines do not fit today's code.
void weigh_remade(const ProofContext& context, const OpenPart& part, TestRun buggy, const TestRun& control) {
  const Symptoms failing = unmatched(failing_checks(context, *part.claim, buggy), control.symptoms, Match::certain);
  // The old lines may give their results in an older form, which checks see with the fix and without.
  const auto saw_a_value = [](const Symptom& one) { return one.failure.kind == FailureKind::assertion; };
  const bool is_only_older =
      part.undos.front().is_last_resort && control.failure && std::ranges::all_of(control.symptoms, saw_a_value);
  const bool fits = buggy.ended_green() || (!failing.empty() && (control.ended_green() || is_only_older)) ||
                    find_same_failure(of_part(part.claim->proof.symptoms, part.trial->number), failing) != nullptr;
  if (!fits) return;
  *part.trial = {part.trial->number, PartState::tried, undo_of(part.undos.front().buggy), true,
                 std::move(buggy),   failing};
}

/// The old lines bring back a later bug, which ends the test before it reaches this one. Wider undos are older still.
bool is_hidden_by_later_bug(const Claim& claim, const TestRun& buggy, const TestRun& control) {
  return control.failure && unmatched(buggy.symptoms, control.symptoms, Match::certain).empty() &&
         unmatched(control.symptoms, claim.of_later_fixes, Match::certain).empty();
}

void try_remade(const ProofContext& context, std::vector<OpenPart> open) {
  while (true) {
    std::erase_if(open, [](OpenPart& part) {
      if (part.trial->state == PartState::tried)
        std::erase_if(part.undos, [](const auto& one) { return one.is_last_resort; });
      if (!part.undos.empty() && part.undos.front().buggy.empty()) part.trial->state = PartState::reverted;
      return part.undos.empty() || !part.trial->failing.empty() || part.trial->state == PartState::reverted;
    });
    if (open.empty()) return;
    std::vector<UndoneRun> runs;
    runs.reserve(open.size());
    for (const OpenPart& part : open) runs.push_back(in_own_tree(part.claim, part.undos.front().buggy));
    std::vector<TestRun> buggy = run_undone(context, std::exchange(runs, {}));
    const Positions controlled = where(all_positions(open.size()), [&](std::size_t i) {
      return buggy[i].failure && !open[i].undos.front().control.empty();
    });
    for (const std::size_t i : controlled) runs.push_back(in_own_tree(open[i].claim, open[i].undos.front().control));
    const std::vector<TestRun> controls = run_undone(context, runs);
    const TestRun as_today{{}, TestRun::Outcome::passed};
    for (std::size_t i = 0; i < open.size(); ++i) {
      const auto place = std::ranges::find(controlled, i);
      const TestRun& control = place == controlled.end() ? as_today : controls[place - controlled.begin()];
      std::vector<RemadeUndo>& undos = open[i].undos;
      const bool is_last_try = is_hidden_by_later_bug(*open[i].claim, buggy[i], control);
      // A guess can help to show a bug, but never that a test is blind.
      if (!buggy[i].ended_green() || !undos.front().is_last_resort)
        weigh_remade(context, open[i], std::move(buggy[i]), control);
      undos.erase(undos.begin(), is_last_try ? undos.end() : undos.begin() + 1);
    }
  }
}

/// The place that reads as before the fix may be a twin, while the fix was only edited. The history tells them apart:
/// it leads to another place.
void doubt_revert(const ProofContext& context, const Claim& claim, UndoPlaces& places, PartTrial& trial) {
  const Hunks& reverted = places.placed(trial.undo).placed;
  const std::vector<RemadeUndo>& undos = places.remade(claim, trial.undo);
  if (undos.empty() || undos.front().is_last_resort || come_within(3, undos.front().control, reverted)) return;
  PartTrial remade{.number = trial.number};
  try_remade(context, {{&claim, &remade, {undos.front()}}});
  if (!remade.failing.empty()) trial = std::move(remade);
}

}  // namespace

Symptoms symptoms_of(const ProofContext& context, const TestSpec& test, const Proof& proof) {
  if (!proof.symptoms.empty()) return proof.symptoms;
  const Signature& bug = test.signature;
  return {{"", bug, test.adopted() && !bug.file.empty() && test.is_own_failure(bug, context.tree.config.layout)}};
}

Symptoms failing_checks(const ProofContext& context, const Claim& claim, const TestRun& run) {
  // A test that pawl wrote has no checks of its own, and nothing else to tell its bug by.
  if (!claim.test.adopted() && !context.shows_bug(claim, run, Likeness::same_message)) return {};
  const auto is_recorded = [&](const Signature& seen) {
    return seen.type == claim.bug.type ||
           std::ranges::any_of(claim.proof.symptoms, [&](const Symptom& one) { return one.failure.type == seen.type; });
  };
  return where(run.symptoms, [&](const Symptom& seen) {
    const Framework::Lack lack = context.framework(claim).lacks_name(seen.failure);
    return lack == Framework::Lack::no || is_recorded(seen.failure);
  });
}

std::vector<PartTrials> try_parts(const ProofContext& context, const Claims& claims) {
  UndoPlaces places(context);
  std::vector<PartTrials> trials(claims.size());
  std::vector<UndoneRun> runs;
  std::vector<PartTrial*> fitting;
  std::vector<OpenPart> open;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    const auto parts = parts_of(claim.proof.undo);
    trials[i].reserve(parts.size());
    for (const auto& [number, undo] : parts) {
      PartTrial& trial = trials[i].emplace_back(PartTrial{.number = number, .undo = undo});
      const Placement& placement = places.placed(undo);
      if (placement.is_reverted()) {
        trial.state = PartState::reverted;
        doubt_revert(context, claim, places, trial);
      } else if (placement.is_exact()) {
        trial.undo = undo_of(placement.placed);
        // Among other undos a test may fail in more checks, which must be neither counted nor recorded.
        const bool is_apart = claim.test.adopted() && (claim.is_edited || context.options.wants_undo);
        runs.push_back({&claim, std::make_shared<Hunks>(placement.placed),
                        of_part(symptoms_of(context, claim.test, claim.proof), number), &claim.test, is_apart});
        fitting.push_back(&trial);
      } else {
        trial.obstacle =
            fmt::format("the fix cannot be undone, because its lines in {} were rewritten", undo.front().file);
        open.push_back({&claim, &trial});
      }
    }
  }
  append(runs, bystanders(context, claims, places));
  append(open, try_fitting(context, std::move(runs), fitting));
  for (OpenPart& part : open) {
    part.undos = places.remade(*part.claim, parts_of(part.claim->proof.undo).at(part.trial->number));
    std::erase_if(part.undos, [&](const RemadeUndo& one) {
      return part.trial->run.reason.cause != Cause::cut_short && undo_of(one.buggy) == part.trial->undo;
    });
  }
  try_remade(context, std::move(open));
  return trials;
}

std::vector<TestRun> run_with_undos(const ProofContext& context, const Claims& claims, const std::vector<Undo>& undos) {
  std::vector<UndoneRun> runs;
  runs.reserve(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i)
    runs.push_back(in_own_tree(claims[i], place_undo(context.tree, undos[i]).placed));
  return run_undone(context, runs);
}

Attempt proof_from(const Claim& claim, const PartTrials& parts) {
  Attempt attempt{.pair = Attempt::Pair::undo, .proof = {claim.proof.commit, claim.proof.on_commit, claim.proof.fix}};
  for (const PartTrial& part : parts) {
    if (attempt.obstacle.empty()) attempt.obstacle = part.obstacle;
    if (!attempt.holds()) attempt.red = part.run;
    if (part.failing.empty()) continue;
    attempt.outcome = Attempt::Outcome::proved;
    append(attempt.proof.undo, part.undo);
    for (const Symptom& seen : part.failing) attempt.proof.symptoms.emplace_back(seen).part = part.number;
  }
  return attempt;
}

}  // namespace pawl
