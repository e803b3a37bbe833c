#pragma once

#include "proof/context.hpp"
#include "undo/undo.hpp"

namespace pawl {

using Hunks = std::vector<PlacedHunk>;

/// One test, to be run with some hunks undone.
struct UndoneRun {
  const Claim* claim;
  std::shared_ptr<const Hunks> hunks;  ///< A thousand tests may have one large fix.
  /// What it has to show for a run among other undos to count. With none, it gets a tree for its hunks alone.
  Symptoms symptoms;
  bool is_guess = false;  ///< The hunks may not fit, and so break a tree. They share one only with their like.
};

/// The positions of `runs` by tree. Undos share one unless they overlap, or one could be taken for the other.
std::vector<Positions> share_trees(const std::vector<UndoneRun>& runs, const Positions& open);

/// The result of each, in as few trees as can be. A test that misses a symptom in company is tried again in less, so
/// that any such result comes from a tree that has only its own hunks.
std::vector<TestRun> run_undone(const ProofContext& context, const std::vector<UndoneRun>& runs);

}  // namespace pawl
