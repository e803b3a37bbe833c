#include "proof/prover.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "frameworks/judge.hpp"

namespace pawl {
namespace {

std::string failure_of(const TestRun& run) {
  if (!run.failure) return run.reason.text;
  const Signature& failure = *run.failure;
  return failure.headline() +
         (failure.file.empty() || failure.message.empty() ? "" : ": " + shorten(failure.message, 200));
}

/// A compiler goes on after its error, and a traceback ends with it.
std::string error_line_of(const std::string& output) {
  static const RE2 error(R"((?im)^(.*error(?:\[\w+\])?: .*))", RE2::Latin1);
  std::string line;
  return RE2::PartialMatch(output, error, &line) ? line : last_lines(output, 1);
}

}  // namespace

Reason explain(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const std::string where = evidence.pair == Evidence::Pair::undo
                                ? "with its fix undone"
                                : (claim.bug.kind.empty() ? "before the fix, on " : "on the buggy commit ") +
                                      short_commit(evidence.proof.commit);
  switch (evidence.outcome) {
    case Evidence::Outcome::proved: return "it fails " + where;
    case Evidence::Outcome::passes_without_fix: return "the test passes " + where;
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
    case Evidence::Outcome::cannot_tell: break;
  }
  return evidence.obstacle;
}

Judgement verdict_of(const Claim& claim, const Evidence& evidence, const Layout& layout) {
  const Reason reason = explain(claim, evidence, layout);
  switch (evidence.outcome) {
    case Evidence::Outcome::proved: return {Verdict::proven, reason};
    case Evidence::Outcome::passes_without_fix:
    case Evidence::Outcome::fails_with_fix: return {Verdict::not_proven, reason};
    case Evidence::Outcome::fails_today: return {verdict_of(claim.test, evidence.green, layout).verdict, reason};
    default: return {Verdict::inconclusive, reason};
  }
}

}  // namespace pawl
