#include "verify/ruling.hpp"

#include <fmt/format.h>

namespace pawl {

using Outcome = Evidence::Outcome;

std::optional<Reason> find_refutation(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string& id = claim.test.id;
  const std::string retire = fmt::format("`pawl retire {} --reason ...`", id);
  const Reason shown = explain(claim, evidence, layout);
  if (evidence.outcome == Outcome::fix_reverted) {
    return shown.within("",
                        fmt::format("put the fix back; if it was reverted on purpose, run {}; if other code has taken "
                                    "its place, `pawl rebind {} --undo PATCH`",
                                    retire, id));
  }
  const std::string files = shorten(join(claim.changed, ", "), 300);
  if (evidence.recurring) {
    return Reason(fmt::format("the bug is back, and a change{} hides it: as the test was before, {}",
                              files.empty() ? "" : " to " + files, evidence.recurring->describe()),
                  "mend the code; if that behaviour is wanted now, run " + retire, Cause::bug_is_back);
  }
  if (evidence.outcome == Outcome::symptom_lost)
    return shown.within(
        "",
        fmt::format(
            "put that check back; if another test has it now, adopt that, and accept the rest with `pawl rebind {}`",
            id));
  if (evidence.outcome == Outcome::flaky) return shown;
  if (evidence.outcome != Outcome::passes_without_fix) return std::nullopt;
  if (claim.is_touched)
    return shown.within("it no longer catches its bug: ",
                        "make it fail without the fix again; if the bug cannot return, run " + retire);
  return shown.within(files.empty() ? "it no longer catches its bug: "
                                    : "it no longer catches its bug, since the product or " + files + " changed: ",
                      fmt::format("make the test reach the fixed lines again; if other code keeps the bug away now, "
                                  "run `pawl rebind {} --undo PATCH`",
                                  id));
}

Ruling rule_on(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string& id = claim.test.id;
  if (evidence.outcome == Outcome::fails_today) return {verdict_of(claim, evidence, layout)};
  if (const auto refutation = find_refutation(claim, evidence, layout))
    return {Judgement{Verdict::weakened, *refutation}};
  Ruling ruling;
  if (const auto& failure = evidence.earlier_failure) {
    ruling.remark = {
        fmt::format("{}: as it was at the base, its test fails on today's code: {}", id, failure->headline()),
        "review whether the code was meant to change"};
  }
  if (!evidence.unchecked.empty())
    ruling.unsettled = evidence.unchecked.within(id + ": the base's version of its test was not run: ");
  if (evidence.holds() || claim.may_stay_unproved) return ruling;
  Reason shown = explain(claim, evidence, layout);
  const std::string new_undo = fmt::format("put the bug back in a patch, and run `pawl rebind {} --undo PATCH`", id);
  shown.next = shown.next.empty() ? new_undo : shown.next + "; or " + new_undo;
  shown.cause = Cause::cannot_prove;
  if (claim.is_touched)
    return {Judgement{Verdict::weakened, shown.within("pawl cannot tell whether it still catches its bug: ")}};
  ruling.unsettled =
      shown.within(claim.changed.empty() ? id + " is not proved: "
                                         : fmt::format("{}: cannot tell whether the change to {} hides its bug: ", id,
                                                       shorten(join(claim.changed, ", "), 300)));
  return ruling;
}

}  // namespace pawl
