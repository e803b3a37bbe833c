#pragma once

#include "proof/context.hpp"
#include "undo/undo.hpp"

namespace pawl {

using Hunks = std::vector<PlacedHunk>;

/// One test, to be run with some hunks undone.
struct UndoneRun {
  const Claim* claim;                  ///< Null if the test is not to run. Its undo still takes its place in a tree.
  std::shared_ptr<const Hunks> hunks;  ///< A thousand tests may have one large fix.
  /// What it has to show for a run among other undos to count. With none, it gets a tree for its hunks alone.
  Symptoms symptoms = {};
  const TestSpec* test = &claim->test;
  bool runs_apart = false;  ///< Its undo takes its place, but the test runs in a tree that has no other.
};

/// The result of each, in as few trees as can be. Which undos share one follows from their hunks and symptoms alone.
/// A test that does not clearly show its own symptoms there runs again, in a tree that has only its own hunks.
std::vector<TestRun> run_undone(const ProofContext& context, const std::vector<UndoneRun>& runs);

}  // namespace pawl
