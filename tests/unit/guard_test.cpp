#include <gtest/gtest.h>

#include "check/receipts.hpp"
#include "frameworks/judge.hpp"
#include "tree/role.hpp"
#include "verify/ruling.hpp"

namespace pawl {
namespace {

using Shown = Evidence::Outcome;

TestSpec regression_with(const std::string& bug) {
  TestSpec regression{.id = "fnd_000000000001", .kind = "python", .test = {"tests/test_a.py", "test_a"}};
  regression.signature = {FailureKind::exception, bug, "", "a.py", 1, "f"};
  regression.signature.seal("statement");
  regression.proof = {"abc", true, "def", {{"a.py", {"fixed"}, {"buggy"}}}};
  return regression;
}

TEST(Rulings, EachStopHasANextStepThatIsNoOverride) {
  const TestSpec test = regression_with("KeyError");
  const Claim claim{.test = test, .bug = test.signature, .proof = test.proof};
  for (const auto& [outcome, cause] : {std::pair{Shown::passes_without_fix, Cause::passes_without_fix},
                                       {Shown::symptom_lost, Cause::symptom_lost},
                                       {Shown::fix_reverted, Cause::fix_reverted},
                                       {Shown::bug_is_back, Cause::bug_is_back},
                                       {Shown::cannot_tell, Cause::cannot_prove}}) {
    Evidence evidence{.recurring = Symptom{"", claim.bug}, .decision = {Verdict::weakened, cause}};
    evidence.outcome = outcome;
    const Judgement stop = word_decision(claim, evidence, {});
    EXPECT_EQ(stop.reason.cause, cause);
    EXPECT_TRUE(contains(stop.reason.next, test.id) && !contains(stop.reason.next, "--unproven")) << stop.reason.next;
  }
}

TEST(Roles, WhatIsNotKnownIsNotProduct) {
  const std::map<std::string, Role> roles{{"src/a.c", Role::product},
                                          {"tests/a.py", Role::test},
                                          {"tests/case.md", Role::test},
                                          {"docs/a.md", Role::prose},
                                          {"LICENSE", Role::prose},
                                          {"CMakeLists.txt", Role::other},
                                          {"golden/ten.txt", Role::other},
                                          {"scripts/run.sh", Role::other},
                                          {"tests/regressions/manifests/fnd_000000000001.json", Role::pawl}};
  for (const auto& [file, role] : roles) EXPECT_EQ(role_of({}, file), role) << file;
}

TEST(Receipts, MayNotAskForLessThanEitherRunShowed) {
  const Receipt old{.entries = {{"a.py", "f"}}, .cases = 3};
  EXPECT_FALSE(is_laxer(old, old, old));
  EXPECT_TRUE(is_laxer({.cases = 3}, old, old));
  EXPECT_TRUE(is_laxer({.entries = old.entries, .cases = 2}, old, old));
  EXPECT_TRUE(is_laxer({.entries = old.entries, .cases = 3, .allowed = {"a stub"}}, old, old));
  const Receipt fresh{.entries = {{"b.py", "g"}}, .cases = 2};
  EXPECT_FALSE(is_laxer(fresh, old, fresh));
}

TEST(Judge, APassNeedsTheWholeReceipt) {
  TestSpec regression = regression_with("KeyError");
  regression.receipt.cases = 2;
  const auto verdict_for = [&](const std::function<void(RunFacts&)>& change) {
    RunFacts facts{.obstacle = std::nullopt, .passed = 2};
    change(facts);
    return verdict_of(regression, judge(regression, facts, {}), {}).verdict;
  };
  EXPECT_EQ(verdict_for([](RunFacts&) {}), Verdict::passed);
  EXPECT_EQ(verdict_for([](RunFacts& facts) { facts = {}; }), Verdict::not_run);
  EXPECT_EQ(verdict_for([](RunFacts& facts) { facts.passed = 1; }), Verdict::not_run);
  EXPECT_EQ(verdict_for([](RunFacts& facts) { facts.blindness = "no ASan"; }), Verdict::not_run);
  EXPECT_EQ(verdict_for([](RunFacts& facts) { facts.bypass = "a stub"; }), Verdict::redirected);
  EXPECT_EQ(verdict_for([&](RunFacts& facts) { facts.failure = regression.signature; }), Verdict::reproduced);
  EXPECT_EQ(verdict_for([](RunFacts& facts) { facts.failure = regression_with("OSError").signature; }),
            Verdict::failed_differently);
}

TEST(Layout, TheProjectCanMoveFilesToEitherSide) {
  EXPECT_TRUE(Layout().is_test_side("pkg/tests/helper.py"));
  EXPECT_FALSE(Layout().is_test_side("pkg/contest.py"));
  const Layout own({"checks", "pkg/*_fixtures.py"}, {"pkg/testing"});
  EXPECT_TRUE(own.is_test_side("checks/a.py"));
  EXPECT_TRUE(own.is_test_side("pkg/db_fixtures.py"));
  EXPECT_FALSE(own.is_test_side("checksums.py"));
  EXPECT_FALSE(own.is_test_side("pkg/testing/client.py"));
}

}  // namespace
}  // namespace pawl
