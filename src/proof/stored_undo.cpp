#include "proof/stored_undo.hpp"

#include <fmt/format.h>

#include "frameworks/judge.hpp"
#include "proof/lost_symptoms.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

/// What one part of an undo showed.
struct Part {
  int number;
  Placement placement;
  Symptoms symptoms;
  TestRun run = {};

  [[nodiscard]] bool is_reverted() const { return placement.is_reverted(); }
  [[nodiscard]] bool is_usable() const { return !std::ranges::all_of(placement.placed, &PlacedHunk::is_undone); }
};

std::vector<Part> place_parts(const ProofContext& context, const Claim& claim, LaterEdits later) {
  std::vector<Part> parts;
  const Symptoms symptoms = symptoms_of(context, claim);
  for (const auto& group : group_by(claim.proof.undo, [](const Hunk& hunk) { return hunk.part; })) {
    parts.push_back({group.first, place_undo(context.tree, pick(claim.proof.undo, group.second), later),
                     where(symptoms, [&](const Symptom& one) { return one.part == group.first; })});
  }
  return parts;
}

/// Whether the run failed as the bug could. A stale undo may break the code in some other way.
bool is_in_character(const ProofContext& context, const Claim& claim, const Part& part) {
  const bool is_exact = part.placement.is_exact();
  if (claim.proof.symptoms.empty() || claim.any_assertion)
    return context.shows_bug(claim, part.run, is_exact ? Likeness::same_message : Likeness::same_statement);
  if (unmatched(part.symptoms, part.run.symptoms).size() < part.symptoms.size()) return true;
  return !context.lacks_name(claim, part.run) && std::ranges::any_of(part.run.symptoms, [&](const Symptom& seen) {
    return seen.is_check && std::ranges::any_of(part.symptoms, [&](const Symptom& recorded) {
             return recorded.is_check && recorded.failure.kind == seen.failure.kind &&
                    (is_exact || recorded.check == seen.check);
           });
  });
}

Reason why_unusable(const Part& part) {
  Strings files = part.placement.lost;
  for (const auto& placed : part.placement.placed) {
    if (!placed.is_exact) files.push_back(placed.hunk.file);
  }
  if (!files.empty())
    return fmt::format("the fix cannot be undone, because its lines in {} were rewritten", files.front());
  const TestRun& run = part.run;
  return with_refused_write(run.failure ? "it fails with " + run.failure->headline() : run.reason, run)
      .within("with the fix undone: ");
}

Attempt conclude(const ProofContext& context, const Claim& claim, const std::vector<Part>& parts) {
  Attempt attempt{.pair = Attempt::Pair::undo, .proof = {claim.proof.commit, claim.proof.on_commit, claim.proof.fix}};
  if (const auto reverted = std::ranges::find_if(parts, &Part::is_reverted); reverted != parts.end()) {
    attempt.outcome = Outcome::fix_reverted;
    attempt.proof.undo = where(claim.proof.undo, [&](const Hunk& hunk) { return hunk.part == reverted->number; });
    return attempt;
  }
  const bool compares_symptoms = !claim.proof.symptoms.empty() && !claim.any_assertion;
  attempt.has_compared_symptoms = true;
  bool has_red = false;
  Undo without_effect;
  std::set<int> stale_parts;
  for (const Part& part : parts) {
    const bool is_red = is_in_character(context, claim, part);
    if (is_red) {
      if (!std::exchange(has_red, true)) attempt.red = part.run;
      append(attempt.proof.undo, undo_of(part.placement.placed));
      for (Symptom seen : part.run.symptoms) {
        seen.part = part.number;
        attempt.proof.symptoms.push_back(std::move(seen));
      }
    }
    // A guess at a hunk's place can help to show a bug, but never that a test is blind.
    const bool passes = part.run.ended_green() && part.placement.is_exact();
    if (passes) append(without_effect, undo_of(part.placement.placed));
    if (compares_symptoms && (is_red || passes || part.run.failure))
      append(attempt.lost, find_lost(context, claim, part.symptoms, part.run));
    if (!is_red && !part.placement.is_exact()) stale_parts.insert(part.number);
  }
  if (has_red) {
    attempt.stale_parts = stale_parts;
    std::erase_if(attempt.lost, [&](const Symptom& one) { return stale_parts.contains(one.part); });
    attempt.outcome = attempt.lost.empty() ? Outcome::proved : Outcome::symptom_lost;
    return attempt;
  }
  attempt.red = parts.front().run;
  attempt.obstacle = why_unusable(parts.front());
  attempt.proof.undo = without_effect.empty() ? undo_of(parts.front().placement.placed) : without_effect;
  if (!without_effect.empty()) attempt.outcome = Outcome::passes_without_fix;
  return attempt;
}

Attempts try_placed(const ProofContext& context, const Claims& claims, LaterEdits later) {
  std::vector<std::vector<Part>> parts(claims.size());
  std::vector<UndoneRun> runs;
  std::vector<Part*> owners;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    parts[i] = place_parts(context, claim, later);
    // Among other undos a test may fail in more ways, which must not be recorded.
    const bool records =
        context.options.wants_undo && claim.test.adopted() && (claim.is_edited || claim.proof.symptoms.empty());
    for (Part& part : parts[i]) {
      // With no condition to make false, the undo is as it was tried before.
      const bool is_tried =
          later == LaterEdits::bypass && std::ranges::all_of(part.placement.placed, &PlacedHunk::is_exact);
      if (!part.is_usable() || is_tried) continue;
      runs.push_back({&claim, std::make_shared<Hunks>(part.placement.placed), records ? Symptoms() : part.symptoms,
                      !part.placement.is_exact()});
      owners.push_back(&part);
    }
  }
  // A bug that shows only now and then gets more than one chance.
  for (int round = 0; round < context.tree.config.replays && !runs.empty(); ++round) {
    std::vector<TestRun> results = run_undone(context, runs);
    for (std::size_t i = 0; i < runs.size(); ++i) owners[i]->run = std::move(results[i]);
    const Positions green = where(all_positions(runs.size()), [&](std::size_t i) {
      return owners[i]->run.ended_green() && owners[i]->placement.is_exact();
    });
    runs = pick(runs, green);
    owners = pick(owners, green);
    for (auto& run : runs) run.symptoms.clear();
  }
  Attempts attempts;
  for (std::size_t i = 0; i < claims.size(); ++i) attempts.push_back(conclude(context, *claims[i], parts[i]));
  return attempts;
}

}  // namespace

Symptoms symptoms_of(const ProofContext& context, const Claim& claim) {
  if (!claim.proof.symptoms.empty()) return claim.proof.symptoms;
  return {{"", claim.bug,
           claim.test.adopted() && !claim.bug.file.empty() &&
               claim.test.is_own_failure(claim.bug, context.tree.config.layout)}};
}

Attempts try_stored_undos(const ProofContext& context, const Claims& claims) {
  return try_placed(context, claims, LaterEdits::keep);
}

Attempts try_bypassing_fixes(const ProofContext& context, const Claims& claims) {
  Attempts attempts = try_placed(context, claims, LaterEdits::bypass);
  std::ranges::replace_if(attempts, std::not_fn(&Attempt::holds), Attempt());
  return attempts;
}

}  // namespace pawl
