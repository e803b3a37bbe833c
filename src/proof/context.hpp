#pragma once

#include "base/grouping.hpp"
#include "proof/claim.hpp"
#include "toolbox/toolbox.hpp"
#include "tree/history.hpp"

namespace pawl {

using Attempts = std::vector<Attempt>;

/// What each strategy of the prover works with. It runs tests in the trees of a proof, and says what the runs show.
struct ProofContext {
  Workspace tree;
  const Toolbox& tools;
  TestRunner& runner;
  History& history;
  ProofOptions options;
  /// The tests that each tree keeps, and the files from which it drops all others before it is built.
  struct Focus {
    std::vector<TestRef> tests;
    Strings files;
  };
  Focus focus = {};
  std::string commit = {};  ///< Whose product the tree has; "" for today's.

  /// A context that builds no other tests than these, if that spares much and they pass so on today's code.
  [[nodiscard]] std::optional<ProofContext> focused_on(const Claims& claims) const;

  /// A short limit follows from how long the test takes with its fix.
  enum class Limit { usual, short_for_new_bug, short_unless_hang };
  struct RunSettings {
    Limit limit;
    bool is_alone;                  ///< Each test has a process of its own.
    bool only_red_counts;           ///< A test that misses a symptom will be run again.
    bool has_stored_undo;           ///< And nothing else.
    std::set<const Claim*> traced;  ///< It has to be seen which files these run.
  };
  [[nodiscard]] std::vector<TestRun> run(const Workspace& where, const Claims& claims,
                                         const RunSettings& settings = {}) const;

  /// Whether the run has a recorded symptom. Without those, whether it is at `least` so like the bug, or for a failed
  /// assertion of a hand-written test and anything less than `same_statement`, another one.
  [[nodiscard]] bool shows_bug(const Claim& claim, const TestRun& run, Likeness least) const;
  [[nodiscard]] bool lacks_name(const Claim& claim, const TestRun& run) const;
  [[nodiscard]] Framework& framework(const Claim& claim) const { return tools.framework(claim.test); }
  [[nodiscard]] TestReader& reader(const Claim& claim) const { return tools.reader(claim.test); }
  [[nodiscard]] bool builds(const Claim& claim) const { return framework(claim).builds(tree.config, claim.test); }

  /// Makes one attempt for each claim. Those that have the same `key` go to `attempt` together, and groups that need no
  /// build go at the same time. What keeps a group from being tried, such as a blob that this clone lacks, is its
  /// obstacle.
  [[nodiscard]] Attempts by_group(const Claims& claims, const std::function<Strings(const Claim&)>& key,
                                  const std::function<Attempts(const ProofContext&, const Claims&)>& attempt) const;
};

/// The attempt in which `red` proved the claim.
Attempt proved_by(const Claim& claim, Attempt::Pair pair, Proof proof, TestRun red);

/// For `by_group`: the claims of one fix.
Strings same_fix(const Claim& claim);

}  // namespace pawl
