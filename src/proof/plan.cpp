#include "proof/plan.hpp"

#include "proof/derived_undo.hpp"
#include "proof/repeats.hpp"

namespace pawl {

Positions ProofPlan::chosen(const Condition& applies) const {
  return where(members_, [&](std::size_t i) { return applies(claims_[i], evidence_[i]); });
}

Claims ProofPlan::claims_of(const Positions& positions) const {
  Claims claims;
  for (const std::size_t i : positions) claims.push_back(&claims_[i]);
  return claims;
}

void ProofPlan::apply(const char* name, const Condition& applies, const Strategy& strategy) {
  const Positions open = chosen(applies);
  Attempts attempts = open.empty() ? Attempts() : strategy(context_, claims_of(open));
  for (std::size_t k = 0; k < open.size(); ++k) fold(evidence_[open[k]], name, std::move(attempts[k]));
}

ProofPlan::Strategy ProofPlan::by(Strings (*key)(const Claim&), const Strategy& strategy) {
  return [=](const ProofContext& context, const Claims& claims) { return context.by_group(claims, key, strategy); };
}

Strings ProofPlan::same_undo(const Claim& claim) {
  Strings key = same_fix(claim);
  for (const auto& hunk : claim.proof.undo)
    append(key, Strings{hunk.file, join(hunk.fixed, "\n"), join(hunk.buggy, "\n")});
  return key;
}

void ProofPlan::widen_undos() {
  const Condition passes = [](const Claim&, const Evidence& so_far) {
    return so_far.outcome == Attempt::Outcome::passes_without_fix && so_far.pair == Attempt::Pair::undo;
  };
  for (const std::size_t i : chosen(passes)) claims_[i].proof.undo = evidence_[i].proof.undo;
  apply("wider undo", passes, by(same_undo, try_wider_undo));
}

void ProofPlan::repeat(const Condition& is_new_proof) {
  const Condition applies = [&](const Claim& claim, const Evidence& so_far) {
    return so_far.holds() && !so_far.recurring && is_new_proof(claim, so_far);
  };
  Attempts proofs;
  for (const std::size_t i : chosen(applies)) proofs.push_back(evidence_[i]);
  apply("repeats", applies,
        [&](const ProofContext& context, const Claims& claims) { return repeat_proofs(context, claims, proofs); });
}

void fold(Evidence& evidence, const char* strategy, Attempt attempt) {
  constexpr std::array names{
      "proved",     "passes without the fix", "a check is lost", "the bug is back", "the fix is reverted",
      "flaky",      "fails with the fix",     "another bug",     "new API",         "fails today",
      "cannot tell"};
  evidence.steps.push_back(std::string(strategy) + ": " + names.at(static_cast<std::size_t>(attempt.outcome)));
  if (attempt.outcome == Attempt::Outcome::cannot_tell) {
    if (evidence.outcome != Attempt::Outcome::cannot_tell || attempt.obstacle.empty()) return;
    if (contains(evidence.obstacle.text, attempt.obstacle.text)) return;
    if (!evidence.obstacle.empty())
      attempt.obstacle = attempt.obstacle.within(evidence.obstacle.text + "\nand ", evidence.obstacle.next);
    if (evidence.red.reason.cause == Cause::does_not_load) attempt.red = std::move(evidence.red);
  }
  static_cast<Attempt&>(evidence) = std::move(attempt);
}

}  // namespace pawl
