#pragma once

#include "frameworks/test_run.hpp"
#include "model/report.hpp"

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
  /// The test at the base, then as it was accepted. They show what an edit lost, and whether the bug is back.
  std::vector<Earlier> earlier = {};
  /// What changed beside the product. On old commits these have to be today's too, because they are in question.
  Strings changed = {};
  bool is_edited = false;              ///< The test differs from its manifest, or that from the base's.
  bool is_touched = false;             ///< And no earlier run can be taken to have proved that edit.
  bool may_stay_unproved = false;      ///< Nothing but the product changed, so it is not worth building old commits.
  std::optional<TestRef> at_fix = {};  ///< Where the test stood in the fix's commit, if it was moved since.
  bool any_assertion = false;          ///< A failed assertion of the test's own will do for a bug that was a crash.
  bool is_as_proved = false;           ///< It was proved, and neither it nor anything around it has changed.
  TestRun green = {};                  ///< A run on today's code, if one was made already.
};

using Claims = std::vector<const Claim*>;

/// What came of one way to put the bug back.
struct Attempt {
  enum class Outcome {
    proved,  ///< Red without the fix, and green with it.
    passes_without_fix,
    symptom_lost,  ///< Red without the fix, but not with every symptom.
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
  Symptoms lost = {};
  std::set<int> stale_parts = {};  ///< Of the undo. They no longer fit, while another part showed the bug.
  bool has_compared_symptoms = false;
  bool undid_later_changes = false;  ///< The test passed with its own undo, and failed only with these undone too.
  bool had_todays_runner_files = true;
  int time_limit = 0;  ///< Under which the test hung.

  [[nodiscard]] bool holds() const { return outcome == Outcome::proved; }
};

/// The attempt that decided, and what else is known.
struct Evidence : Attempt {
  TestRun green = {};                             ///< On today's code.
  Strings steps = {};                             ///< Each strategy that was tried, and its outcome.
  std::optional<Symptom> recurring = {};          ///< Shown by an earlier version of the test on today's product.
  std::optional<Signature> earlier_failure = {};  ///< Any other failure of the base's version there.
  Symptoms earlier_symptoms = {};
  Attempt odd_failure = {};  ///< One with the stored undo in which the test failed, but not as its bug could.
  Reason unchecked = {};     ///< Why the base's version could not be run.
};

/// Takes the attempt as the evidence, unless it could tell nothing and an earlier one could.
void fold(Evidence& evidence, const char* strategy, Attempt attempt);

struct ProofOptions {
  bool by_undo = true;
  bool by_commits = true;
  bool wants_undo = false;        ///< Look for the smallest undo and its symptoms, to be stored.
  bool has_given_undo = false;    ///< A person wrote it, so its parts are not known yet.
  bool suspects_new_api = false;  ///< A missing attribute or parameter is no bug, but something that the fix added.
  Choice choice = Choice::tests;
  bool observes = true;  ///< Fill in the receipts of the runs, which costs time.
};

/// What the evidence shows, for people.
Reason explain(const Claim& claim, const Evidence& evidence, const Layout& layout);

/// proven, not_proven or inconclusive; for a test that does not pass today, its verdict there.
Judgement verdict_of(const Claim& claim, const Evidence& evidence, const Layout& layout);

}  // namespace pawl
