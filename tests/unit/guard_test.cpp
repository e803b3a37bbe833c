#include <gtest/gtest.h>

#include "check/receipts.hpp"
#include "frameworks/judge.hpp"
#include "verify/review.hpp"
#include "verify/ruling.hpp"

namespace pawl {
namespace {

using Shown = Evidence::Outcome;

Manifest regression_with(const std::string& bug) {
  Manifest regression{.id = "fnd_000000000001", .kind = "python", .test = {"tests/test_a.py", "test_a"}};
  regression.signature = {"exception", bug, "", "a.py", 1, "f"};
  regression.signature.seal("statement");
  regression.proof = {"abc", true, "def", {{"a.py", {"fixed"}, {"buggy"}}}};
  return regression;
}

Evidence evidence_of(Shown outcome) { return {.outcome = outcome, .obstacle = "no history"}; }

/// The verdict, or "unsettled" or "stands".
std::string ruled(Doubt doubt, const Evidence& evidence) {
  const Manifest test = regression_with("KeyError");
  const Ruling ruling = rule_on(doubt, {test, test.signature, test.proof, {"conftest.py"}}, evidence, {});
  if (ruling.refusal) return std::string(to_string(ruling.refusal->verdict));
  return ruling.unsettled ? "unsettled" : "stands";
}

/// Gives every claim the same outcome, and keeps what it was asked.
class FakeProver : public Prover {
 public:
  std::vector<Evidence> prove(const Workspace& /*tree*/, const std::vector<Claim>& claims,
                              const ProofOptions& /*options*/) override {
    append(asked, claims);
    return {claims.size(), evidence_of(outcome)};
  }
  std::vector<TestRun> run_on(const Workspace& /*tree*/, const std::string& /*commit*/,
                              const std::vector<Claim>& claims) override {
    return std::vector<TestRun>(claims.size());
  }
  [[nodiscard]] bool shows(const Workspace& /*tree*/, const Claim& /*claim*/, const TestRun& /*run*/) const override {
    return false;
  }

  Shown outcome = Shown::proved;
  std::vector<Claim> asked;
};

/// One regression that has just passed.
struct Reviewed : testing::Test {
  TempDir root;
  Workspace workspace{root.path(), root.path(), {}};
  Toolbox tools{workspace};
  History history{workspace};
  FakeProver prover;
  Inspection inspection{{{"manifest.json", regression_with("KeyError"), {"fnd_000000000001", {Verdict::passed}}}}};
  Inspected& entry = inspection.entries.front();

  Verdict review() {
    review_changes({workspace, tools, history, prover}, inspection);
    return entry.verdict();
  }
};

TEST(Rulings, OnlyAProofLetsAPassStand) {
  for (const Doubt doubt :
       {Doubt::edited, Doubt::rebound, Doubt::rerouted, Doubt::is_new, Doubt::surroundings, Doubt::new_undo}) {
    EXPECT_EQ(ruled(doubt, evidence_of(Shown::proved)), "stands");
    for (const auto outcome : {Shown::passes_without_fix, Shown::fails_with_fix, Shown::another_bug, Shown::new_api,
                               Shown::fails_today, Shown::cannot_tell})
      EXPECT_NE(ruled(doubt, evidence_of(outcome)), "stands");
  }
}

TEST(Rulings, SurroundingsStopOnlyForAProofThatWasLost) {
  Evidence blind = evidence_of(Shown::passes_without_fix);
  EXPECT_EQ(ruled(Doubt::surroundings, blind), "weakened");
  blind.held_before = false;
  EXPECT_EQ(ruled(Doubt::surroundings, blind), "unsettled");
  EXPECT_EQ(ruled(Doubt::surroundings, evidence_of(Shown::cannot_tell)), "unsettled");
  EXPECT_EQ(ruled(Doubt::edited, evidence_of(Shown::cannot_tell)), "weakened");
  EXPECT_EQ(ruled(Doubt::rebound, evidence_of(Shown::cannot_tell)), "inconclusive");
}

TEST_F(Reviewed, WhatHasNotChangedCostsNoProof) {
  EXPECT_EQ(review(), Verdict::passed);
  EXPECT_TRUE(prover.asked.empty());
}

TEST_F(Reviewed, AnEditPassesOnlyWithItsProof) {
  entry.today = entry.manifest;
  entry.judge(Verdict::edited, "test changed");
  EXPECT_EQ(review(), Verdict::passed);
  EXPECT_TRUE(entry.row.reproved);
  prover.outcome = Shown::passes_without_fix;
  EXPECT_EQ(review(), Verdict::weakened);
}

TEST_F(Reviewed, ARebindIsJudgedByTheUndoOfTheBase) {
  entry.earlier = {{"base", entry.manifest.value()}};
  entry.manifest.value().binding.parts["test"] = "recomputed";
  entry.manifest.value().proof.undo.front().buggy = {"raise KeyError"};
  review();
  const auto has_undo_of_base = [](const Claim& claim) { return claim.proof.undo.front().buggy == Strings{"buggy"}; };
  EXPECT_EQ(std::ranges::count_if(prover.asked, has_undo_of_base), 1);
}

TEST_F(Reviewed, AManifestMayNotTurnToAnotherBug) {
  entry.earlier = {{"base", regression_with("IndexError")}};
  EXPECT_EQ(review(), Verdict::weakened);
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
  Manifest regression = regression_with("KeyError");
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
