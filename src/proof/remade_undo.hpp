#pragma once

#include "proof/shared_trees.hpp"

namespace pawl {

/// A way to put a bug back in code whose fixed lines were rewritten or moved.
struct RemadeUndo {
  Hunks buggy;
  /// The same lines as they were with the fix; none if those are today's. A test has to tell the two apart, or it
  /// would fail only because old code does not fit.
  Hunks control;
  bool is_last_resort = false;  ///< It is wide or a guess, and may take away more than the bug needs.
};

/// Carries one part of an undo from the commit that had it through each later change of its files. Narrowest first.
std::vector<RemadeUndo> remake_undo(const ProofContext& context, const Claim& claim, const Undo& part);

}  // namespace pawl
