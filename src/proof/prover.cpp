#include "proof/prover.hpp"

#include "frameworks/judge.hpp"
#include "proof/commit_pair.hpp"
#include "proof/company.hpp"
#include "proof/derived_undo.hpp"
#include "proof/earlier_tests.hpp"
#include "proof/fix_search.hpp"
#include "proof/newer_tests.hpp"
#include "proof/repeats.hpp"
#include "proof/undo_search.hpp"
#include "proof/undo_trials.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

Strings same_undo(const Claim& claim) {
  Strings key = same_fix(claim);
  for (const auto& hunk : claim.proof.undo)
    append(key, Strings{hunk.file, join(hunk.fixed, "\n"), join(hunk.buggy, "\n")});
  return key;
}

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

/// Takes claims whose tests pass today through the strategies, each of which gets those that are still open.
class Plan {
 public:
  Plan(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence, Positions members)
      : context_(context), claims_(claims), evidence_(evidence), members_(std::move(members)) {}

  /// For tests that have no bug yet. The commits come first: undoing a mere refactoring can break later code too.
  void discover() {
    const std::vector<Evidence> made = discover_by_fix();
    for (std::size_t k = 0; k < members_.size(); ++k) {
      evidence_[members_[k]] = made[k];
      take_bug(claims_[members_[k]], made[k]);
    }
    repeat([](const Claim&, const Evidence&) { return true; });
  }

  /// For tests whose bugs are known: gathers what the four questions ask about, and lets `decide` answer them.
  void confirm() {
    if (context_.options.by_undo) try_undos();
    for (const std::size_t i : chosen([](const Claim&claim, const Evidence&) { return !claim.has_accepted_test; })) {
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
  using Condition = std::function<bool(const Claim&, const Evidence&)>;
  using Strategy = std::function<Attempts(const ProofContext&, const Claims&)>;

  [[nodiscard]] Positions chosen(const Condition& applies) const {
    return where(members_, [&](std::size_t i) { return applies(claims_[i], evidence_[i]); });
  }

  [[nodiscard]] Claims claims_of(const Positions& positions) const {
    Claims claims;
    for (const std::size_t i : positions) claims.push_back(&claims_[i]);
    return claims;
  }

  [[nodiscard]] std::vector<Evidence*> evidence_of(const Positions& positions) const {
    std::vector<Evidence*> evidence;
    for (const std::size_t i : positions) evidence.push_back(&evidence_[i]);
    return evidence;
  }

  void apply(const char* name, const Condition& applies, const Strategy& strategy) {
    const Positions open = chosen(applies);
    Attempts attempts = open.empty() ? Attempts() : strategy(context_, claims_of(open));
    for (std::size_t k = 0; k < open.size(); ++k) fold(evidence_[open[k]], name, std::move(attempts[k]));
  }

  static Strategy by(Strings (*key)(const Claim&), const Strategy& strategy) {
    return [=](const ProofContext& context, const Claims& claims) { return context.by_group(claims, key, strategy); };
  }

  static void take_bug(Claim& claim, const Evidence& evidence) {
    if (!evidence.holds()) return;
    claim.bug = evidence.red.failure.value();
    if (evidence.time_limit > 0) claim.test.time_limit = evidence.time_limit;
  }

  /// The claims of one fix go through all steps together, so that its trees are built while they are at hand.
  [[nodiscard]] std::vector<Evidence> discover_by_fix() const {
    const Claims all = claims_of(members_);
    std::vector<Evidence> found = pick(evidence_, members_);
    const Attempts obstacles = context_.by_group(all, same_fix, [&](const ProofContext& share, const Claims& group) {
      std::vector<Claim> claims;
      std::vector<Evidence> evidence;
      for (const Claim* claim : group) {
        claims.push_back(*claim);
        evidence.emplace_back().green = claim->green;
      }
      const ProofContext focused = share.focused_on(group).value_or(share);
      Plan(focused, claims, evidence, all_positions(group.size())).discover_one_fix();
      for (std::size_t k = 0; k < group.size(); ++k)
        found[std::ranges::find(all, group[k]) - all.begin()] = evidence[k];
      return Attempts(group.size());
    });
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (!obstacles[k].obstacle.empty()) fold(found[k], "commits", obstacles[k]);
    }
    return found;
  }

  void discover_one_fix() {
    const Change fix{claims_.front().proof.commit, claims_.front().proof.fix};
    const auto at_fix = [&](auto strategy) {
      return by(same_fix,
                [=](const ProofContext& context, const Claims& claims) { return strategy(context, fix, claims); });
    };
    apply(
        "commits", [](const Claim&, const Evidence&) { return true; }, at_fix(try_commit_pair));
    // A test that has grown since may need newer code. Then its first version has to show that this commit is a fix,
    // and the undo that today's version still sees it.
    const Condition is_grown = [&](const Claim&, const Evidence& so_far) {
      return !fix.after.empty() && is_in(so_far.outcome, std::array{Outcome::cannot_tell, Outcome::fails_with_fix});
    };
    const Positions grown = chosen(is_grown);
    apply("commits, with the test as it was", is_grown, at_fix(try_commit_pair_as_it_was));
    const std::vector<Evidence> on_commits = evidence_;
    const Positions proved = chosen([](const Claim&, const Evidence& so_far) { return so_far.holds(); });
    if (!context_.options.wants_undo && grown.empty()) return;
    for (const std::size_t i : proved) {
      take_bug(claims_[i], evidence_[i]);
      // The commits have shown how long the bug takes. An undo that takes much longer has brought another one.
      const Seconds longest = std::max(evidence_[i].red.seconds, claims_[i].green.seconds);
      if (evidence_[i].time_limit == 0) claims_[i].test.time_limit = static_cast<int>(10 + 5 * longest);
      evidence_[i].outcome = Outcome::cannot_tell;
    }
    Plan undoing(context_, claims_, evidence_, proved);
    undoing.apply(
        "undo of the fix", [](const Claim&, const Evidence&) { return true; }, at_fix(try_undoing));
    undoing.apply(
        "undo of the fix, carried to today",
        [&](const Claim&, const Evidence& so_far) {
          return !fix.after.empty() && so_far.outcome == Outcome::cannot_tell;
        },
        at_fix(try_carrying_fix));
    undoing.widen_undos();
    // The undo adds to a proof on the commits, and cannot take it away.
    for (const std::size_t i : proved) {
      evidence_[i].time_limit = on_commits[i].time_limit;
      if (is_in(i, grown)) continue;
      Evidence both = on_commits[i];
      both.steps = evidence_[i].steps;
      if (evidence_[i].holds()) {
        std::tie(both.proof.undo, both.proof.symptoms) = std::tie(evidence_[i].proof.undo, evidence_[i].proof.symptoms);
        both.had_todays_runner_files = true;
      }
      evidence_[i] = std::move(both);
    }
  }

  void widen_undos() {
    const Condition passes = [](const Claim&, const Evidence& so_far) {
      return so_far.outcome == Outcome::passes_without_fix && so_far.pair == Attempt::Pair::undo;
    };
    for (const std::size_t i : chosen(passes)) claims_[i].proof.undo = evidence_[i].proof.undo;
    apply("wider undo", passes, by(same_undo, try_wider_undo));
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
    for (const std::size_t i : chosen([](const Claim&claim, const Evidence&) { return claim.is_gone; })) {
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

  void repeat(const Condition& is_new_proof) {
    const Condition applies = [&](const Claim& claim, const Evidence& so_far) {
      return so_far.holds() && !so_far.recurring && is_new_proof(claim, so_far);
    };
    Attempts proofs;
    for (const std::size_t i : chosen(applies)) proofs.push_back(evidence_[i]);
    apply("repeats", applies,
          [&](const ProofContext& context, const Claims& claims) { return repeat_proofs(context, claims, proofs); });
  }

  const ProofContext& context_;
  std::vector<Claim>& claims_;
  std::vector<Evidence>& evidence_;
  Positions members_;
};

}  // namespace

void fold(Evidence& evidence, const char* strategy, Attempt attempt) {
  constexpr std::array names{
      "proved",     "passes without the fix", "a check is lost", "the bug is back", "the fix is reverted",
      "flaky",      "fails with the fix",     "another bug",     "new API",         "fails today",
      "cannot tell"};
  evidence.steps.push_back(std::string(strategy) + ": " + names.at(static_cast<std::size_t>(attempt.outcome)));
  if (attempt.outcome == Outcome::cannot_tell) {
    if (evidence.outcome != Outcome::cannot_tell || attempt.obstacle.empty()) return;
    if (contains(evidence.obstacle.text, attempt.obstacle.text)) return;
    if (!evidence.obstacle.empty())
      attempt.obstacle = attempt.obstacle.within(evidence.obstacle.text + "\nand ", evidence.obstacle.next);
    if (evidence.red.reason.cause == Cause::does_not_load) attempt.red = std::move(evidence.red);
  }
  static_cast<Attempt&>(evidence) = std::move(attempt);
}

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
      evidence[i].outcome = Outcome::fails_today;
    }
  }
  for (std::size_t k = 0; k < red.size(); ++k) {
    if (!runs[k].ended_green()) continue;
    evidence[red[k]].outcome = Outcome::cannot_tell;
    evidence[red[k]].obstacle = verdict_of(claims[red[k]].test, claims[red[k]].green, tree.config.layout)
                                    .reason.within("it does not pass without the git-ignored files: ",
                                                   R"(give its target a "build" that makes them)");
  }
  if (!without.empty()) Plan(context, claims, evidence, without).discover();
  if (!with_bug.empty()) Plan(context, claims, evidence, with_bug).confirm();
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
         std::ranges::count(try_parts(then, {&claim}).front(), PartState::cannot_try, &PartTrial::state) == 0;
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
