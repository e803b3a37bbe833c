#include "proof/stale_parts.hpp"

#include "proof/lost_symptoms.hpp"
#include "proof/old_trees.hpp"
#include "proof/stored_undo.hpp"

namespace pawl {
namespace {

/// The undo on the youngest commit that it is known to fit.
Attempt try_on_older_code(const ProofContext& context, const Claim& claim) {
  const Git* git = context.history.git();
  const std::string accepted = claim.earlier.empty() ? "" : claim.earlier.back().commit;
  for (const auto& name : git == nullptr ? Strings() : Strings{accepted, claim.proof.fix}) {
    try {
      const auto commit = name.empty() ? std::nullopt : git->resolve(name);
      if (!commit) continue;
      ProofContext then = context;
      then.tree = OldTrees(context, {*commit, *commit}).before({&claim}, Borrowing::isolated);
      if (place_undo(then.tree, claim.proof.undo).is_exact()) return try_stored_undos(then, {&claim}).front();
    } catch (const Error&) {
      continue;  // This clone cannot make that commit.
    }
  }
  return {};
}

}  // namespace

Attempt check_stale_parts(const ProofContext& context, const Claim& claim, Attempt proved) {
  for (const int part : std::set(proved.stale_parts)) {
    Claim own = claim;
    std::erase_if(own.proof.undo, [&](const Hunk& hunk) { return hunk.part != part; });
    std::erase_if(own.proof.symptoms, [&](const Symptom& one) { return one.part != part; });
    const Attempt then = try_on_older_code(context, own);
    // A test that needs newer code can still have the very check.
    const Symptoms lost = where(own.proof.symptoms, [&](const Symptom& one) {
      return !then.holds() && (then.outcome == Attempt::Outcome::passes_without_fix || !has_check(context.tree, one));
    });
    if (lost.empty()) continue;
    append(proved.lost, lost);
    proved.stale_parts.erase(part);
    proved.outcome = Attempt::Outcome::symptom_lost;
  }
  return proved;
}

}  // namespace pawl
