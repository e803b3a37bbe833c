#pragma once

#include "proof/claim.hpp"
#include "toolbox/toolbox.hpp"
#include "tree/history.hpp"
#include "undo/merge.hpp"

namespace pawl {

/// The one owner of proofs. It tries today's code with and without the undo, then the commits around the fix.
class Prover {
 public:
  /// All three must outlive it.
  Prover(const Toolbox& tools, TestRunner& runner, History& history)
      : tools_(tools), runner_(runner), history_(history) {}

  /// The evidence for each claim. Only an interrupt or a full disk throws.
  [[nodiscard]] std::vector<Evidence> prove(const Workspace& tree, std::vector<Claim> claims,
                                            const ProofOptions& options) const;
  /// One run of each test of `tree` on the code of `commit`.
  [[nodiscard]] std::vector<TestRun> run_on(const Workspace& tree, const std::string& commit,
                                            const std::vector<Claim>& claims) const;
  /// Whether the claim's undo could be tried on the code of `commit`.
  [[nodiscard]] bool can_undo_on(const Workspace& tree, const std::string& commit, const Claim& claim) const;

  /// Carries an undo from `commit` to `tree`. A function in which later edits collide with it goes back whole.
  [[nodiscard]] std::optional<RemadeUndo> merge_undo(const Workspace& tree, const std::string& commit,
                                                     const Undo& undo) const;

  /// Whether the run failed with the claim's bug, though its file or function may have another name.
  [[nodiscard]] bool shows(const Workspace& tree, const Claim& claim, const TestRun& run) const;

 private:
  const Toolbox& tools_;
  TestRunner& runner_;
  History& history_;
};

}  // namespace pawl
