#pragma once

#include "proof/context.hpp"

namespace pawl {

/// What turns `tree` into today's product with the tests, data, settings and build files of `commit`. Whatever a fix
/// changed counts as product. Throws if this clone lacks one of those files.
Overlay earlier_tests(const Workspace& tree, const Toolbox& tools, History& history, const std::string& commit,
                      const std::set<std::string>& fixed_files);

/// Runs the earlier versions of tests. It keeps the tree of each commit.
class EarlierTests {
 public:
  EarlierTests(const ProofContext& context, const Claims& claims);

  /// Runs the version number `version` of each test on today's product, and notes what it shows in the evidence.
  void look_for_bugs(std::size_t version, const Claims& claims, const std::vector<Evidence*>& evidence);
  /// The symptoms of the base's test on the base's code without the fix.
  [[nodiscard]] std::vector<Symptoms> learn_symptoms(const Claims& claims) const;

  enum class Finding { shows_it, moved_on, cannot_run };
  /// Whether an earlier version still has a symptom that the attempt lost, with the bug put back in the same way.
  Finding ask_about_lost(const Claim& claim, const Attempt& attempt);
  /// Whether an earlier version fails with the claim's undo on today's product.
  bool needs_the_fix(const Claim& claim);
  /// Whether the base's version passes on the buggy commit too, so that the change is not to blame.
  bool was_blind(const Claim& claim, const Attempt& attempt);

 private:
  const ProofContext& at(const std::string& commit);
  /// The claim for an earlier version, under the name that it has in `tree`; nothing if it is not there.
  [[nodiscard]] std::optional<Claim> claim_then(const Workspace& tree, const Claim& claim,
                                                const Claim::Earlier& earlier) const;
  /// Today's product may need today's build files, as when it has gained a source.
  [[nodiscard]] std::vector<TestRun> run_today(const ProofContext& then, const Claims& claims,
                                               const Overlay& undone = {}) const;

  [[nodiscard]] TestRun run_undone_today(const ProofContext& then, const Claim& claim, const Undo& undo) const;

  /// A test that failed on `commit` itself may have been cured since in a script or a table, which then has to be
  /// today's.
  void spare_fixes_in_other_files(const std::string& commit, const Claims& claims, std::vector<TestRun>& runs);

  /// What only the other tests of its file need must not keep an edited test's earlier version from running.
  void run_isolated(const ProofContext& then, const Claims& claims, std::vector<TestRun>& runs) const;
  /// Scripts and data may be the product's too, so an edited test's earlier version also runs with today's.
  void run_with_todays_files(const ProofContext& then, const Claims& claims, std::vector<TestRun>& runs) const;

  const ProofContext& context_;
  std::set<std::string> fixed_files_;
  std::map<std::string, ProofContext> trees_;
};

}  // namespace pawl
