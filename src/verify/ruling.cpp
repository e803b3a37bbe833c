#include "verify/ruling.hpp"

#include <fmt/format.h>

namespace pawl {
namespace {

std::string next_step(const Claim& claim, Cause cause) {
  const std::string& id = claim.test.id;
  const std::string retire = fmt::format("`pawl retire {} --reason ...`", id);
  switch (cause) {
    case Cause::bug_is_back: return "mend the code; if that behaviour is wanted now, run " + retire;
    case Cause::fix_reverted:
      return fmt::format(
          "put the fix back; if it was reverted on purpose, run {}; if other code has taken its place, "
          "`pawl rebind {} --undo PATCH`",
          retire, id);
    case Cause::symptom_lost: return fmt::format("put that check back, or accept its loss with `pawl rebind {}`", id);
    case Cause::passes_without_fix:
      if (claim.is_edited) return "make it fail without the fix again; if the bug cannot return, run " + retire;
      return fmt::format(
          "if the test no longer reaches its bug, make it do so; if other code is a second defence, run `pawl rebind "
          "{}`",
          id);
    default: return fmt::format("put the bug back in a patch, and run `pawl rebind {} --undo PATCH`", id);
  }
}

}  // namespace

Judgement word_decision(const Claim& claim, const Evidence& evidence, const Layout& layout, bool is_unchanged) {
  if (evidence.outcome == Evidence::Outcome::fails_today) return verdict_of(claim, evidence, layout);
  const Cause cause = evidence.decision.cause;
  Reason reason = explain(claim, evidence, layout);
  reason.cause = cause;
  if (evidence.holds() || cause == Cause::flaky) return {evidence.decision.verdict, reason};
  reason.next += (reason.next.empty() ? "" : "; or ") + next_step(claim, cause);
  if (cause == Cause::cannot_prove) reason = reason.within("pawl cannot tell whether it still catches its bug: ");
  if (cause != Cause::passes_without_fix) return {evidence.decision.verdict, reason};
  const std::string files = claim.is_edited ? "" : shorten(join(claim.changed, ", "), 300);
  if (is_unchanged) reason.next = "compare the variables, services and versions here with those where it was accepted";
  return {
      evidence.decision.verdict,
      reason.within(is_unchanged    ? "neither the test nor the code has changed, so the environment is the cause: "
                    : files.empty() ? "it no longer catches its bug: "
                                    : "it no longer catches its bug, since the product or " + files + " changed: ")};
}

}  // namespace pawl
