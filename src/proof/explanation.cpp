#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "frameworks/judge.hpp"
#include "git/git.hpp"
#include "proof/claim.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

std::string failure_of(const TestRun& run) {
  if (!run.failure) return run.reason.text;
  const Signature& failure = *run.failure;
  return failure.headline() +
         (failure.file.empty() || failure.message.empty() ? "" : ": " + shorten(failure.message, 200));
}

/// The first few, each on a line.
std::string list_of(const Symptoms& symptoms, const std::string& label) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(symptoms.size(), most); ++i) {
    const Signature& place = symptoms[i].failure;
    text += "\n" + label + (symptoms[i].is_check ? fmt::format("{}:{}: ", place.file, place.line) : "") +
            symptoms[i].describe();
  }
  return text + (symptoms.size() > most ? fmt::format("\nand {} more", symptoms.size() - most) : "");
}

/// The lines that were undone, and what that should have brought.
std::string describe_undo(const Claim& claim, const Evidence& evidence) {
  if (!claim.bug.is_known()) return "";
  const PartTrial* part = evidence.parts.empty() ? nullptr : &evidence.parts.at(evidence.decision.part);
  const Undo undo = evidence.pair != Evidence::Pair::undo ? Undo() : part == nullptr ? evidence.proof.undo : part->undo;
  Symptoms expected = evidence.lost_checks();
  if (expected.empty()) expected = of_part(claim.proof.symptoms, part == nullptr ? 0 : part->number);
  return (undo.empty() ? "" : "\n" + show_undo(undo, 10)) +
         (expected.empty() ? "\nexpected: " + claim.bug.headline() : list_of(expected, "expected: "));
}

/// A compiler goes on after its error, and a traceback ends with it.
std::string error_line_of(const std::string& output) {
  static const RE2 error(R"((?im)^(.*error(?:\[\w+\])?: .*))", RE2::Latin1);
  std::string line;
  return RE2::PartialMatch(output, error, &line) ? line : last_lines(output, 1);
}

}  // namespace

Symptoms Evidence::lost_checks() const {
  if (parts.empty()) return {};
  return unmatched(parts.at(decision.part).failed_before, parts.at(decision.part).failing);
}

Reason explain(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string where = evidence.pair == Evidence::Pair::undo
                                ? "with its fix undone"
                                : (claim.bug.is_known() ? "on the buggy commit " : "before the fix, on ") +
                                      short_commit(evidence.proof.commit);
  switch (evidence.outcome) {
    case Evidence::Outcome::proved: return "it fails " + where;
    case Evidence::Outcome::passes_without_fix:
      return {"the test passes " + where + describe_undo(claim, evidence), "", Cause::passes_without_fix};
    case Evidence::Outcome::symptom_lost:
      return {where + " it fails in fewer checks than before the edit" + list_of(evidence.lost_checks(), "gone: "), "",
              Cause::symptom_lost};
    case Evidence::Outcome::bug_is_back: {
      const std::string files = shorten(join(claim.changed, ", "), 300);
      return {fmt::format("the bug is back, and a change{} hides it{}", files.empty() ? "" : " to " + files,
                          list_of({evidence.recurring.value()}, "as the test was before, ")),
              "", Cause::bug_is_back};
    }
    case Evidence::Outcome::fix_reverted:
      return {"the fix was reverted, and the test still passes" + describe_undo(claim, evidence), "",
              Cause::fix_reverted};
    case Evidence::Outcome::fails_with_fix:
      return fmt::format("the test fails with the fix {} too: {}", short_commit(evidence.proof.fix),
                         failure_of(evidence.red));
    case Evidence::Outcome::another_bug:
      return fmt::format("{}, it fails with {}\nand not with {}", where, failure_of(evidence.red),
                         claim.bug.headline());
    case Evidence::Outcome::new_api:
      return {fmt::format("{}, it stops at a name that was not there yet: {}", where,
                          error_line_of(failure_of(evidence.red))),
              "the test has to run on the old code, so let it use only what was there"};
    case Evidence::Outcome::fails_today:
      return verdict_of(claim.test, evidence.green, layout).reason.within("it does not pass today: ");
    case Evidence::Outcome::flaky:
    case Evidence::Outcome::cannot_tell: break;
  }
  return evidence.obstacle.empty() ? "fewer of its checks fail on the buggy commit than its manifest records"
                                   : evidence.obstacle;
}

Judgement verdict_of(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const Reason reason = explain(claim, evidence, layout);
  switch (evidence.outcome) {
    case Evidence::Outcome::proved: return {Verdict::proven, reason};
    case Evidence::Outcome::passes_without_fix:
    case Evidence::Outcome::symptom_lost:
    case Evidence::Outcome::bug_is_back:
    case Evidence::Outcome::fix_reverted:
    case Evidence::Outcome::flaky:
    case Evidence::Outcome::fails_with_fix: return {Verdict::not_proven, reason};
    case Evidence::Outcome::fails_today: return {verdict_of(claim.test, evidence.green, layout).verdict, reason};
    default: return {Verdict::inconclusive, reason};
  }
}

}  // namespace pawl
