#include "verify/ruling.hpp"

#include <fmt/format.h>

namespace pawl {
namespace {

using Outcome = Evidence::Outcome;

std::string accept_unproven(const Claim& claim) {
  return fmt::format("`pawl rebind {} --unproven --reason ...`", claim.test.id);
}

Ruling rule_on_surroundings(const Claim& claim, const Evidence& evidence, const Reason& shown) {
  const std::string files = shorten(join(claim.surroundings, ", "), 300);
  if (evidence.outcome == Outcome::passes_without_fix && evidence.held_before) {
    return {Judgement{Verdict::weakened, shown.within(fmt::format("the change to {} hides the bug: with it, ", files),
                                                      "keep the change away from this test, or accept it with " +
                                                          accept_unproven(claim))}};
  }
  const Reason cause =
      evidence.outcome == Outcome::passes_without_fix ? Reason(shown.text + ", as it did before the change") : shown;
  return {.unsettled = cause.within(
              fmt::format("{}: cannot tell whether the change to {} hides its bug: ", claim.test.id, files),
              "check that by hand; to stop being asked, run " + accept_unproven(claim))};
}

Ruling rule_on_proved_edit(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string& id = claim.test.id;
  if (const auto& failure = evidence.earlier_failure) {
    // A failed assertion may be behaviour that was changed on purpose. The very crash is not.
    const bool is_crash = !failure->file.empty() && failure->kind != "assertion" &&
                          !claim.earlier.value().test.is_own_failure(*failure, layout);
    const auto place = [](const Signature& one) { return std::tie(one.type, one.file, one.function); };
    if (is_crash && place(*failure) == place(claim.bug)) {
      return {Judgement{Verdict::weakened,
                        {"the bug is back: as it was before the edit, the test fails with " + failure->headline(),
                         "mend the code; if that is right, " + accept_unproven(claim)}}};
    }
    return {.remark = Reason(fmt::format("{} was edited, and as it was before, it fails on today's code: {}", id,
                                         failure->headline()),
                             "review whether the code was meant to change")};
  }
  if (!evidence.fails_elsewhere) return {};
  const Signature& seen = evidence.red.failure.value();
  return {.remark =
              Reason(fmt::format("{} was edited, and {} without its fix: {}", id,
                                 seen.kind == "assertion" ? "another assertion now fails" : "now fails in another way",
                                 seen.headline()),
                     "review whether it still checks the same bug")};
}

}  // namespace

Ruling rule_on(Doubt doubt, const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string& id = claim.test.id;
  if (evidence.holds())
    return doubt == Doubt::edited || doubt == Doubt::rebound ? rule_on_proved_edit(claim, evidence, layout) : Ruling();
  const Judgement judgement = verdict_of(claim, evidence, layout);
  const Reason& shown = judgement.reason;
  const bool cannot_tell = evidence.outcome == Outcome::cannot_tell;
  const std::string undo_it = "undo the change; if it is right and cannot be proven, " + accept_unproven(claim);
  if (evidence.outcome == Outcome::fails_today && doubt != Doubt::surroundings) return {judgement};
  switch (doubt) {
    case Doubt::edited:
      return {
          Judgement{Verdict::weakened, shown.within(cannot_tell ? "pawl cannot tell whether it still catches its bug: "
                                                                : "it no longer catches its bug: ",
                                                    undo_it)}};
    case Doubt::rebound:
      return {Judgement{cannot_tell ? Verdict::inconclusive : Verdict::weakened,
                        shown.within("its binding differs from the base's, and ", undo_it)}};
    case Doubt::rerouted: return {Judgement{Verdict::redirected, shown}};
    case Doubt::is_new:
      if (claim.proof.on_commit || !cannot_tell)
        return {Judgement{judgement.verdict, shown.within("it is new since the base, and ")}};
      return {
          .remark = Reason(
              id + " cannot be proven: its bug was never committed, so the failure seen when it was saved has to do")};
    case Doubt::surroundings: return rule_on_surroundings(claim, evidence, shown);
    case Doubt::new_undo: break;
  }
  const Reason stale = shown.within("the new undo in the manifest of " + id + " does not bring its bug back: ",
                                    "run `pawl rebind " + id + "`");
  return cannot_tell ? Ruling{.unsettled = stale} : Ruling{Judgement{Verdict::weakened, stale}};
}

}  // namespace pawl
