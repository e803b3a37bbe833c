#include "proof/confirmation.hpp"

#include "proof/company.hpp"
#include "proof/derived_undo.hpp"
#include "proof/earlier_tests.hpp"
#include "proof/fix_search.hpp"
#include "proof/newer_tests.hpp"
#include "proof/plan.hpp"
#include "proof/undo_search.hpp"
#include "proof/undo_trials.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;
using PartState = Observations::Part::State;

/// The checks that failed with one part when the test was accepted, if it is to be held to them.
Symptoms stored_checks(const Claim& claim, int part) {
  const bool is_held = claim.test.adopted() && (claim.is_edited || claim.is_gone) && !claim.may_lose_checks;
  return is_held ? of_part(claim.proof.symptoms, part) : Symptoms();
}

/// What all the parts of an undo show together.
Attempt attempt_with(const Claim& claim, const PartTrials& parts, bool may_give_up_parts = false) {
  Attempt attempt = proof_from(claim, parts);
  const auto idle = std::ranges::find_if(
      parts, [](const PartTrial& part) { return part.state != PartState::cannot_try && part.failing.empty(); });
  if (idle != parts.end() && !(may_give_up_parts && attempt.holds() && idle->state != PartState::reverted)) {
    attempt.outcome = idle->state == PartState::reverted ? Outcome::fix_reverted : Outcome::passes_without_fix;
    attempt.proof.undo = idle->undo;
  } else if (std::ranges::count(parts, PartState::cannot_try, &PartTrial::state) > 0 && !may_give_up_parts) {
    attempt.outcome = Outcome::cannot_tell;
  }
  return attempt;
}

/// The same the other way round, for an undo that was just found.
PartTrials parts_in(const Attempt& attempt) {
  std::map<int, Undo> undos = parts_of(attempt.proof.undo);
  if (undos.empty()) undos[0];
  PartTrials parts;
  for (const auto& [number, undo] : undos) {
    parts.push_back({number, attempt.outcome == Outcome::fix_reverted ? PartState::reverted : PartState::tried, undo,
                     true, attempt.red, attempt.holds() ? of_part(attempt.proof.symptoms, number) : Symptoms()});
  }
  return parts;
}

/// Old commits can give a pass but never a cause, so what they showed stands only as a description.
Outcome outcome_of(const Decision& decision, Outcome last) {
  if (decision.verdict == Verdict::reproduced) return Outcome::fails_today;
  switch (decision.cause) {
    case Cause::bug_is_back: return Outcome::bug_is_back;
    case Cause::fix_reverted: return Outcome::fix_reverted;
    case Cause::passes_without_fix: return Outcome::passes_without_fix;
    case Cause::symptom_lost: return Outcome::symptom_lost;
    default: return decision.proof == Decision::Proof::none && last == Outcome::proved ? Outcome::cannot_tell : last;
  }
}

class Confirmation : public ProofPlan {
 public:
  using ProofPlan::ProofPlan;

  void run() {
    if (context_.options.by_undo) try_undos();
    for (const std::size_t i : members_) {
      if (claims_[i].has_accepted_test) continue;
      for (PartTrial& part : evidence_[i].parts) part.failed_before = stored_checks(claims_[i], part.number);
    }
    ask_earlier_tests(context_, claims_of(members_), evidence_of(members_));
    for (const std::size_t i : members_) ask_newer_tests(claims_[i], evidence_[i]);
    try_old_commits();
    repeat([&](const Claim& claim, const Evidence& so_far) {
      const bool is_recorded = context_.options.wants_undo && (claim.is_edited || claim.proof.symptoms.empty());
      return (claim.is_newly_edited || is_recorded) && so_far.successors.empty();
    });
    auto apart = run_without_neighbours(context_, claims_of(members_), evidence_of(members_));
    for (std::size_t k = 0; k < members_.size(); ++k)
      conclude(claims_[members_[k]], std::move(apart[k]), evidence_[members_[k]]);
  }

 private:
  [[nodiscard]] std::vector<Evidence*> evidence_of(const Positions& positions) const {
    std::vector<Evidence*> evidence;
    for (const std::size_t i : positions) evidence.push_back(&evidence_[i]);
    return evidence;
  }

  void try_stored_undos(const ProofContext& context, const Positions& members) {
    std::vector<PartTrials> trials = try_parts(context, claims_of(members));
    for (std::size_t k = 0; k < members.size(); ++k) {
      Evidence& evidence = evidence_[members[k]];
      const Claim& claim = claims_[members[k]];
      evidence.parts = std::move(trials[k]);
      fold(evidence, "stored undo",
           attempt_with(claim, evidence.parts, claim.may_lose_checks && context.options.wants_undo));
    }
  }

  void try_undos() {
    const ProofOptions& options = context_.options;
    for (const std::size_t i : members_) {
      if (!claims_[i].is_gone) continue;
      for (const auto& [number, undo] : parts_of(claims_[i].proof.undo))
        evidence_[i].parts.push_back({.number = number});
    }
    try_stored_undos(context_, chosen([](const Claim& claim, const Evidence&) {
                       return !claim.is_gone && !claim.proof.undo.empty();
                     }));
    // Other tests of the same program may need the fix in order to compile.
    const Positions unbuilt = chosen([](const Claim&, const Evidence& so_far) {
      return so_far.outcome == Outcome::cannot_tell && so_far.red.reason.cause == Cause::does_not_load;
    });
    for (const auto& group : group_by(unbuilt, [&](std::size_t i) { return same_fix(claims_[i]); })) {
      if (const auto focused = context_.focused_on(claims_of(pick(unbuilt, group.second))))
        try_stored_undos(*focused, pick(unbuilt, group.second));
    }
    const Positions unproved = chosen([](const Claim&, const Evidence& so_far) { return !so_far.holds(); });
    if (options.has_given_undo) {
      apply(
          "the parts of the patch",
          [](const Claim& claim, const Evidence& so_far) { return claim.test.adopted() && so_far.holds(); },
          by(same_undo, split_undo));
    } else {
      find_new_undos();
    }
    for (const std::size_t i : members_) {
      Evidence& evidence = evidence_[i];
      // A person who accepts a test by name gives up the parts that it does not notice.
      if (options.wants_undo && claims_[i].may_lose_checks && evidence.holds())
        std::erase_if(evidence.parts, [](const PartTrial& part) { return part.failing.empty(); });
      if (!options.has_given_undo && !std::ranges::binary_search(unproved, i)) continue;
      if (evidence.holds() || (evidence.parts.empty() && evidence.outcome != Outcome::cannot_tell))
        evidence.parts = parts_in(evidence);
    }
  }

  /// For tests that have no undo, or where one is to be stored, none that fits.
  void find_new_undos() {
    const ProofOptions& options = context_.options;
    const bool searches = options.wants_undo || !options.by_commits;
    const auto is_open = [](const Claim& claim, const Evidence& so_far) {
      return so_far.outcome == Outcome::cannot_tell && !claim.is_gone;
    };
    // Where symptoms were recorded with no undo, the search for one has failed before.
    apply(
        "undo of the likely fix",
        [&](const Claim& claim, const Evidence& so_far) {
          return is_open(claim, so_far) && !searches && claim.proof.undo.empty() && claim.proof.symptoms.empty();
        },
        try_likely_fixes);
    apply(
        "undo of the fix",
        [&](const Claim& claim, const Evidence& so_far) {
          return is_open(claim, so_far) &&
                 (searches || (claim.proof.undo.empty() && (!claim.test.adopted() || claim.is_worth_old_commits)));
        },
        by(same_fix, derive_undo));
    apply(
        "undo of the fix, carried to today",
        [&](const Claim& claim, const Evidence& so_far) { return is_open(claim, so_far) && options.wants_undo; },
        by(same_fix, [](const ProofContext& context, const Claims& claims) {
          const auto fix = recorded_change(context.history, claims.front()->proof);
          return fix && !fix->after.empty() ? try_carrying_fix(context, *fix, claims) : Attempts(claims.size());
        }));
    if (options.widens_undo) widen_undos();
  }

  void ask_newer_tests(const Claim& claim, Evidence& evidence) const {
    const auto falls_short = [](const PartTrial& part) {
      return part.state == PartState::tried &&
             count_checks(part.failing) < std::max<std::size_t>(1, count_checks(part.failed_before));
    };
    if (evidence.recurring || !(claim.is_gone || std::ranges::any_of(evidence.parts, falls_short))) return;
    const std::vector<Claim> newer = newer_tests_of(context_, claim);
    if (newer.empty()) return;
    // Most of them pass with the undo, which needs no second look.
    ProofContext once = context_;
    once.tree.config.replays = 1;
    once.options.all_regressions.clear();
    std::vector<PartTrials> trials = try_parts(once, pointers_to(newer));
    if (trials.front().size() != evidence.parts.size()) return;
    let_newer_tests_answer(newer, trials, evidence);
    if (!evidence.successors.empty()) fold(evidence, "newer tests", attempt_with(claim, evidence.parts));
    const auto is_tried = [](const PartTrials& parts) {
      return std::ranges::count(parts, PartState::tried, &PartTrial::state) > 0;
    };
    if (!claim.is_gone || !context_.options.by_commits || std::ranges::any_of(trials, is_tried)) return;
    Attempts on_commits = once.by_group(pointers_to(newer), same_fix, try_commits);
    const auto proved = std::ranges::find_if(on_commits, &Attempt::holds);
    if (proved == on_commits.end()) return;
    evidence.successors = {newer[proved - on_commits.begin()].test};
    evidence.has_one_successor = true;
    fold(evidence, "newer tests, on the commits", std::move(*proved));
  }

  void try_old_commits() {
    const Condition lacks_undo = [&](const Claim& claim, const Evidence& so_far) {
      return context_.options.by_commits && so_far.outcome == Outcome::cannot_tell && !so_far.recurring &&
             claim.is_worth_old_commits && !claim.is_gone;
    };
    apply("commits", lacks_undo, by(same_fix, try_commits));
  }

  static void conclude(const Claim& claim, std::optional<TestRun> apart, Evidence& evidence) {
    Observations seen{.fails_without_neighbours = apart.has_value(),
                      .earlier_test_shows_bug = evidence.recurring.has_value(),
                      .is_flaky = evidence.outcome == Outcome::flaky,
                      .is_edited = claim.is_edited || claim.is_gone};
    for (const PartTrial& part : evidence.parts) {
      seen.parts.push_back(
          {part.state, count_checks(part.failing), claim.may_lose_checks ? 0 : count_checks(part.failed_before)});
    }
    seen.is_proved_on_commits = evidence.holds() && evidence.pair == Attempt::Pair::commits &&
                                count_checks(evidence.red.symptoms) >= count_checks(stored_checks(claim, 0));
    if (apart) evidence.green = std::move(*apart);
    evidence.decision = decide(seen);
    evidence.outcome = outcome_of(evidence.decision, evidence.outcome);
  }
};

}  // namespace

void confirm(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence,
             Positions members) {
  if (!members.empty()) Confirmation(context, claims, evidence, std::move(members)).run();
}

}  // namespace pawl
