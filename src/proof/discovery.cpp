#include "proof/discovery.hpp"

#include "proof/commit_pair.hpp"
#include "proof/derived_undo.hpp"
#include "proof/plan.hpp"
#include "proof/undo_search.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

class Discovery : public ProofPlan {
 public:
  using ProofPlan::ProofPlan;

  void run() {
    const std::vector<Evidence> made = context_.options.has_given_undo ? narrow_undos() : discover_by_fix();
    for (std::size_t k = 0; k < members_.size(); ++k) {
      evidence_[members_[k]] = made[k];
      take_bug(claims_[members_[k]], made[k]);
    }
    repeat([](const Claim&, const Evidence&) { return true; });
  }

 private:
  static void take_bug(Claim& claim, const Evidence& evidence) {
    if (!evidence.holds()) return;
    claim.bug = evidence.red.failure.value();
    if (evidence.time_limit > 0) claim.test.time_limit = evidence.time_limit;
  }

  /// For tests that were just seen to fail with their undos.
  std::vector<Evidence> narrow_undos() {
    const Strategy narrow = [](const ProofContext& context, const Claims& claims) {
      Attempts attempts = split_undo(context, claims);
      for (Attempt& attempt : attempts) {
        if (!attempt.red.ended_green()) continue;
        attempt.outcome = Outcome::flaky;
        attempt.obstacle = {"the test is flaky: without its fix it failed, and then passed",
                            "make it give the same result on every run", Cause::flaky};
      }
      return attempts;
    };
    apply(
        "undo of the fix", [](const Claim&, const Evidence&) { return true; }, by(same_undo, narrow));
    return pick(evidence_, members_);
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
      Discovery(focused, claims, evidence, all_positions(group.size())).discover_one_fix();
      for (std::size_t k = 0; k < group.size(); ++k)
        found[std::ranges::find(all, group[k]) - all.begin()] = evidence[k];
      return Attempts(group.size());
    });
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (!obstacles[k].obstacle.empty()) fold(found[k], "commits", obstacles[k]);
    }
    return found;
  }

  /// The commits come first: undoing a mere refactoring can break later code too.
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
    Discovery undoing(context_, claims_, evidence_, proved);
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
};

}  // namespace

void discover(const ProofContext& context, std::vector<Claim>& claims, std::vector<Evidence>& evidence,
              Positions members) {
  if (!members.empty()) Discovery(context, claims, evidence, std::move(members)).run();
}

}  // namespace pawl
