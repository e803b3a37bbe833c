#pragma once

#include <optional>
#include <vector>

#include "frameworks/test_run.hpp"
#include "model/report.hpp"
#include "tree/history.hpp"

namespace pawl {

/// That a test catches a bug.
struct Claim {
  Manifest test;  ///< As it stands in the tree.
  Signature bug;  ///< With no kind, whatever the test shows without the fix is the bug.
  Proof proof;

  /// Files that have to be today's on old commits too, because they are what is in question.
  Strings surroundings = {};

  /// The test as it was before the change in question. Only a proof that held then can be lost.
  struct Earlier {
    std::string commit;
    Manifest test;
  };
  std::optional<Earlier> earlier = {};

  Strings loaded = {};  ///< What a run on today's code loaded, if one was made. It can spare old trees other tests.

  bool is_edited = false;  ///< So the earlier test may see something on today's code that this one does not.

  std::optional<TestRef> at_fix = {};  ///< Where the test stood in the fix's commit, if it was moved since.
  bool any_assertion = false;          ///< A failed assertion of the test's own will do for a bug that was a crash.
};

/// What came of two runs of a test, in two trees that differ only in the fix.
struct Evidence {
  enum class Outcome {
    proved,  ///< Red without the fix, and green with it.
    passes_without_fix,
    fails_with_fix,
    another_bug,  ///< Red without the fix, but not with the bug.
    new_api,      ///< Without the fix it stops at a name that is not there.
    fails_today,
    cannot_tell,
  };
  enum class Pair { undo, commits };

  Outcome outcome = Outcome::cannot_tell;
  Pair pair = Pair::commits;
  Reason obstacle = {};  ///< For `cannot_tell`.
  Proof proof = {};      ///< Where the bug was looked for, and an undo that was seen to work.
  TestRun red = {};
  TestRun green = {};  ///< On today's code.

  std::optional<Signature> earlier_failure = {};  ///< Of an edited test as it was, on today's code.

  bool held_before = true;       ///< For `passes_without_fix`: whether the earlier test did not pass there too.
  bool fails_elsewhere = false;  ///< Than at the recorded assertion, among all that the fix cured.
  bool had_todays_runner_files = true;
  int time_limit = 0;  ///< Under which the test hung.

  [[nodiscard]] bool holds() const { return outcome == Outcome::proved; }
};

struct ProofOptions {
  bool by_undo = true;
  bool by_commits = true;
  bool wants_undo = false;        ///< Look for the smallest undo, to be stored.
  bool suspects_new_api = false;  ///< A missing attribute or parameter is no bug, but something that the fix added.
  Choice choice = Choice::tests;
};

/// The one owner of proofs. It tries today's code with and without the undo, then the commits around the fix.
class Prover {
 public:
  virtual ~Prover() = default;

  /// The evidence for each claim. Only an interrupt throws.
  virtual std::vector<Evidence> prove(const Workspace& tree, const std::vector<Claim>& claims,
                                      const ProofOptions& options) = 0;

  /// One run of each test of `tree` on the code of `commit`.
  virtual std::vector<TestRun> run_on(const Workspace& tree, const std::string& commit,
                                      const std::vector<Claim>& claims) = 0;

  /// Whether the run failed with the claim's bug, though its file or function may have another name.
  [[nodiscard]] virtual bool shows(const Workspace& tree, const Claim& claim, const TestRun& run) const = 0;
};

/// What the evidence shows, for people.
Reason explain(const Claim& claim, const Evidence& evidence, const Layout& layout);

/// proven, not_proven or inconclusive; for a test that does not pass today, its verdict there.
Judgement verdict_of(const Claim& claim, const Evidence& evidence, const Layout& layout);

}  // namespace pawl
