#pragma once

#include <functional>

#include "frameworks/test_run.hpp"
#include "model/report.hpp"
#include "proof/questions.hpp"

namespace pawl {

/// That a test catches a bug.
struct Claim {
  TestSpec test;  ///< As it stands in the tree.
  Signature bug;  ///< If it is not known, whatever the test shows without the fix is the bug.
  Proof proof;
  struct Earlier {
    std::string commit;
    Manifest test;
  };
  /// The test at the base, then as it was accepted. They show whether the bug is back, and what an edit lost.
  std::vector<Earlier> earlier = {};
  std::string accepted = {};  ///< The commit that brought its manifest.
  /// What changed beside the product. On old commits these have to be today's too, because they are in question.
  Strings changed = {};
  bool has_accepted_test = false;  ///< Among the earlier ones. A shallow clone may lack it.
  bool is_edited = false;          ///< Since it was accepted, in more than names.
  bool is_newly_edited = false;    ///< Since the base.
  bool is_gone = false;            ///< Only other tests can answer for it.
  bool may_lose_checks = false;    ///< A person has accepted it by name.
  bool is_worth_old_commits = true;
  /// The tests that were added or edited since it was accepted.
  std::function<std::vector<TestSpec>()> newer_tests = {};
  std::optional<TestRef> at_fix = {};  ///< Where the test stood in the fix's commit, if it was moved since.
  bool any_assertion = false;          ///< A failed assertion of the test's own will do for a bug that was a crash.
  bool is_as_proved = false;           ///< It was proved, and neither it nor anything around it has changed.
  bool passes_steadily = false;        ///< On today's code, as the proof of another fix has just shown.
  TestRun green = {};                  ///< A run on today's code, if one was made already.
  TestRun red = {};                    ///< The same with all of the undo that was given.
  Symptoms of_later_fixes = {};        ///< How the test fails on the commit of its fix, if it has grown since.
};

using Claims = std::vector<const Claim*>;

inline Claims pointers_to(const std::vector<Claim>& claims) {
  Claims pointers;
  for (const Claim& claim : claims) pointers.push_back(&claim);
  return pointers;
}

/// What came of one way to put the bug back.
struct Attempt {
  enum class Outcome {
    proved,  ///< Red without the fix, and green with it.
    passes_without_fix,
    symptom_lost,  ///< Red without the fix, but in fewer checks than before.
    bug_is_back,
    fix_reverted,
    flaky,
    fails_with_fix,
    another_bug,  ///< Red on the buggy commit, but not with the bug.
    new_api,      ///< Without the fix it stops at a name that is not there.
    fails_today,
    cannot_tell,
  };
  enum class Pair { undo, commits };

  Outcome outcome = Outcome::cannot_tell;
  Pair pair = Pair::commits;
  Reason obstacle = {};  ///< For `cannot_tell` and `flaky`.
  Proof proof = {};      ///< Where the bug was looked for, the undo as it was applied, and the symptoms that were seen.
  TestRun red = {};
  bool had_todays_runner_files = true;
  int time_limit = 0;  ///< Under which the test hung.

  [[nodiscard]] bool holds() const { return outcome == Outcome::proved; }
};

/// What one part of an undo showed.
struct PartTrial {
  int number = 0;
  Observations::Part::State state = Observations::Part::State::cannot_try;
  Undo undo = {};  ///< As it was applied.
  bool is_remade = false;
  TestRun run = {};
  Symptoms failing = {};        ///< What the undo made fail.
  Symptoms failed_before = {};  ///< The same for the earlier version of the test in which most did.
  Reason obstacle = {};
};

using PartTrials = std::vector<PartTrial>;

/// The attempt that decided, and what else is known.
struct Evidence : Attempt {
  TestRun green = {};  ///< On today's code.
  Strings steps = {};  ///< Each strategy that was tried, and its outcome.
  PartTrials parts = {};
  std::vector<TestSpec> successors = {};          ///< The other tests that it takes to answer for this one.
  bool has_one_successor = false;                 ///< The first of them needs no help, not even this test's.
  std::optional<Symptom> recurring = {};          ///< Shown by an earlier version of the test on today's product.
  std::optional<Signature> earlier_failure = {};  ///< Any other failure of the base's version there.
  Reason unchecked = {};                          ///< Why the base's version could not be run.
  Decision decision = {};

  /// The checks of the deciding part that failed before the edit, and no longer do.
  [[nodiscard]] Symptoms lost_checks() const;
};

/// Takes the attempt as the evidence, unless it could tell nothing and an earlier one could.
void fold(Evidence& evidence, const char* strategy, Attempt attempt);

struct ProofOptions {
  bool by_undo = true;
  bool by_commits = true;
  bool wants_undo = false;        ///< Look for the smallest undo and its symptoms, to be stored.
  bool widens_undo = false;       ///< If the test passes with its undo, also undo later changes to the same files.
  bool has_given_undo = false;    ///< A person wrote it, or it is all of a fix, so its parts are not known yet.
  bool suspects_new_api = false;  ///< A missing attribute or parameter is no bug, but something that the fix added.
  Choice choice = Choice::tests;
  bool observes = true;  ///< Fill in the receipts of the runs, which costs time.
  bool may_keep_build = false;
  /// Every regression of the project. Their undos share copies in one way, whichever of them are to be proved.
  TestSpecs all_regressions = {};
};

/// What the evidence shows, for people.
Reason explain(const Claim& claim, const Evidence& evidence, const Layout& layout);

/// proven, not_proven or inconclusive; for a test that does not pass today, its verdict there.
Judgement verdict_of(const Claim& claim, const Evidence& evidence, const Layout& layout);

}  // namespace pawl
