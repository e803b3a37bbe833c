#include "proof/prover.hpp"

#include "frameworks/judge.hpp"
#include "proof/commit_pair.hpp"
#include "proof/company.hpp"
#include "proof/derived_undo.hpp"
#include "proof/earlier_tests.hpp"
#include "proof/fix_search.hpp"
#include "proof/lost_symptoms.hpp"
#include "proof/repeats.hpp"
#include "proof/stale_parts.hpp"
#include "proof/stored_undo.hpp"
#include "proof/undo_search.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

Strings same_undo(const Claim& claim) {
  Strings key = same_fix(claim);
  for (const auto& hunk : claim.proof.undo)
    append(key, Strings{hunk.file, join(hunk.fixed, "\n"), join(hunk.buggy, "\n")});
  return key;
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
    repeat([](const Claim&) { return true; });
  }

  void confirm() {
    EarlierTests earlier(context_, claims_of(members_));
    look_for_bugs(earlier, 0, [](const Claim&, const Evidence&) { return true; });
    learn_symptoms(earlier);
    put_bugs_back();
    // Other tests of the same program may need the fix in order to compile.
    const Positions unbuilt = chosen([](const Claim&, const Evidence& so_far) {
      return so_far.outcome == Outcome::cannot_tell && so_far.red.reason.cause == Cause::does_not_load;
    });
    for (const auto& group : group_by(unbuilt, [&](std::size_t i) { return same_fix(claims_[i]); })) {
      const Positions members = pick(unbuilt, group.second);
      if (const auto focused = context_.focused_on(claims_of(members)))
        Plan(*focused, claims_, evidence_, members).put_bugs_back();
    }
    for (const std::size_t i : members_) {
      doubt_second_defence(earlier, claims_[i], evidence_[i]);
      weigh_losses(earlier, claims_[i], evidence_[i]);
      if (claims_[i].is_touched && evidence_[i].holds() && !evidence_[i].stale_parts.empty())
        fold(evidence_[i], "rewritten parts", check_stale_parts(context_, claims_[i], evidence_[i]));
    }
    look_for_bugs(earlier, 1, [](const Claim& claim, const Evidence& so_far) {
      return claim.is_edited || !so_far.holds() || so_far.pair != Attempt::Pair::undo;
    });
    repeat([&](const Claim& claim) {
      return claim.is_touched || (context_.options.wants_undo && (claim.is_edited || claim.proof.symptoms.empty()));
    });
    check_companies(context_, claims_of(members_), evidence_of(members_));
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
    undoing.try_second_defences();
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

  void try_second_defences() {
    const Condition passes = [](const Claim& claim, const Evidence& so_far) {
      // Also with an undo whose place is a guess, where the commits would have to do otherwise.
      const bool is_guessed = so_far.outcome == Outcome::cannot_tell && !claim.may_stay_unproved &&
                              !claim.proof.undo.empty() && so_far.red.ended_green();
      return (so_far.outcome == Outcome::passes_without_fix || is_guessed) && so_far.pair == Attempt::Pair::undo;
    };
    for (const std::size_t i : chosen(passes)) {
      if (claims_[i].proof.undo.empty()) claims_[i].proof.undo = evidence_[i].proof.undo;
    }
    apply("second defence", passes, by(same_undo, try_second_defence));
  }

  void put_bugs_back() {
    const ProofOptions& options = context_.options;
    const auto is_open = [](const Evidence& so_far) { return so_far.outcome == Outcome::cannot_tell; };
    const auto has_undo = [&](const Claim& claim, const Evidence& so_far) {
      return is_open(so_far) && !claim.proof.undo.empty();
    };
    if (options.by_undo) {
      apply("stored undo", has_undo, try_stored_undos);
      apply("the fix's conditions", has_undo, try_bypassing_fixes);
      apply(
          "the parts of the patch",
          [&](const Claim& claim, const Evidence& so_far) {
            return options.has_given_undo && claim.test.adopted() &&
                   (so_far.holds() || so_far.outcome == Outcome::symptom_lost);
          },
          by(same_undo, split_undo));
      if (options.has_given_undo) return;
      // Where symptoms were recorded with no undo, the search for one has failed before.
      const bool searches = options.wants_undo || !options.by_commits;
      apply(
          "undo of the likely fix",
          [&](const Claim& claim, const Evidence& so_far) {
            return is_open(so_far) && !searches && claim.proof.symptoms.empty();
          },
          try_likely_fixes);
      apply(
          "undo of the fix",
          [&](const Claim& claim, const Evidence& so_far) {
            return is_open(so_far) &&
                   (searches || (claim.proof.undo.empty() && (!claim.test.adopted() || !claim.may_stay_unproved)));
          },
          by(same_fix, derive_undo));
    }
    if (!options.by_commits) return;
    try_second_defences();
    apply(
        "commits",
        [&](const Claim& claim, const Evidence& so_far) { return is_open(so_far) && !claim.may_stay_unproved; },
        by(same_fix, try_commits));
  }

  void look_for_bugs(EarlierTests& earlier, std::size_t version, const Condition& applies) {
    const Positions open = chosen([&](const Claim& claim, const Evidence& so_far) {
      return claim.earlier.size() > version && !so_far.recurring && applies(claim, so_far);
    });
    earlier.look_for_bugs(version, claims_of(open), evidence_of(open));
  }

  /// An old manifest has no symptoms, and one that was not rebound may have them in the words of an older test. The
  /// base's own matter once the test was edited, or the base's version of it fails.
  void learn_symptoms(const EarlierTests& earlier) {
    const Positions open = chosen([](const Claim& claim, const Evidence& so_far) {
      return claim.test.adopted() && !claim.earlier.empty() &&
             (so_far.earlier_failure || (claim.proof.symptoms.empty() && claim.is_edited && !claim.changed.empty()));
    });
    const std::vector<Symptoms> learned = earlier.learn_symptoms(claims_of(open));
    for (std::size_t k = 0; k < open.size(); ++k) {
      Evidence& evidence = evidence_[open[k]];
      if (const Symptom* back = find_recurring(learned[k], evidence.earlier_symptoms)) evidence.recurring = *back;
      if (Symptoms& symptoms = claims_[open[k]].proof.symptoms; symptoms.empty()) symptoms = learned[k];
    }
  }

  /// Later changes to the product excuse a test that passes with its undo only if they, and no edit, are the cause.
  static void doubt_second_defence(EarlierTests& earlier, const Claim& claim, Evidence& evidence) {
    if (!evidence.holds() || !evidence.undid_later_changes || !earlier.needs_the_fix(claim)) return;
    fold(evidence, "earlier test",
         {.outcome = Outcome::passes_without_fix, .pair = Attempt::Pair::undo, .proof = claim.proof});
  }

  /// A symptom or a proof that the base's test does not have either was not lost by this change.
  void weigh_losses(EarlierTests& earlier, const Claim& claim, Evidence& evidence) const {
    Attempt attempt = evidence;
    if (attempt.outcome == Outcome::passes_without_fix && attempt.pair == Attempt::Pair::commits && !claim.is_touched &&
        !claim.earlier.empty() && earlier.was_blind(claim, attempt)) {
      evidence.outcome = Outcome::cannot_tell;
      evidence.obstacle =
          "the test passes on the buggy commit " + short_commit(attempt.proof.commit) + ", as it did before the change";
    }
    if (claim.proof.symptoms.empty() || claim.any_assertion) return;
    // The stored undo has compared them part by part. Elsewhere the first failure hides those of the other parts.
    if (attempt.holds() && !attempt.has_compared_symptoms) {
      const auto lost = find_lost(context_, claim, claim.proof.symptoms, attempt.red);
      attempt.lost = where(lost, [&](const Symptom& one) { return one.part == claim.proof.symptoms.front().part; });
    }
    // With an undo that is sound, as the earlier test may show, a failure of another kind is still the fix's.
    const bool is_doubtful = !attempt.holds() && attempt.outcome != Outcome::symptom_lost;
    if (is_doubtful &&
        (evidence.odd_failure.lost.empty() || !claim.is_edited || attempt.outcome == Outcome::passes_without_fix))
      return;
    if (is_doubtful) attempt = evidence.odd_failure;
    if (attempt.lost.empty()) return;
    const auto finding = earlier.ask_about_lost(claim, attempt);
    if (is_doubtful && finding != EarlierTests::Finding::shows_it) return;
    attempt.outcome = finding == EarlierTests::Finding::moved_on ? Outcome::proved : Outcome::symptom_lost;
    if (is_doubtful) attempt.proof.symptoms = attempt.red.symptoms;
    fold(evidence, "earlier test", std::move(attempt));
  }

  void repeat(const std::function<bool(const Claim&)>& is_new_proof) {
    const Condition applies = [&](const Claim& claim, const Evidence& so_far) {
      return so_far.holds() && !so_far.recurring && is_new_proof(claim);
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

Claims pointers_to(const std::vector<Claim>& claims) {
  Claims pointers;
  for (const Claim& claim : claims) pointers.push_back(&claim);
  return pointers;
}

}  // namespace

void fold(Evidence& evidence, const char* strategy, Attempt attempt) {
  constexpr std::array names{"proved",
                             "passes without the fix",
                             "a symptom is lost",
                             "the fix is reverted",
                             "flaky",
                             "fails with the fix",
                             "another bug",
                             "new API",
                             "fails today",
                             "cannot tell"};
  evidence.steps.push_back(std::string(strategy) + ": " + names.at(static_cast<std::size_t>(attempt.outcome)));
  if (attempt.outcome == Outcome::cannot_tell) {
    if (!attempt.lost.empty()) evidence.odd_failure = attempt;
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
  const Positions unseen =
      where(all_positions(claims.size()), [&](std::size_t i) { return !claims[i].green.ended_green(); });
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
    if (!claims[i].green.ended_green()) evidence[i].outcome = Outcome::fails_today;
    if (claims[i].green.ended_green()) (claims[i].bug.is_known() ? with_bug : without).push_back(i);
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

bool Prover::shows(const Workspace& tree, const Claim& claim, const TestRun& run) const {
  const ProofContext context{tree, tools_, runner_, history_, {}};
  if (context.shows_bug(claim, run, Likeness::same_function)) return true;
  // Other code may give other wrong values, but it has to give them to the same check.
  Claim any_value = claim;
  for (Symptom& symptom : any_value.proof.symptoms) symptom.value.clear();
  return unmatched(any_value.proof.symptoms, run.symptoms, match, Match::certain).size() < claim.proof.symptoms.size();
}

}  // namespace pawl
