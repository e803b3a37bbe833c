#pragma once

#include "undo/undo.hpp"

namespace pawl {

/// A way to put a bug back in code whose fixed lines were rewritten or moved.
struct RemadeUndo {
  std::vector<PlacedHunk> buggy;
  /// The same lines as they were with the fix; none if those are today's. A test has to tell the two apart, or it
  /// would fail only because old code does not fit.
  std::vector<PlacedHunk> control;
  bool is_last_resort = false;  ///< It is wide or a guess, and may take away more than the bug needs.
};

/// One version of a file, and two others that differ from each other only in a fix.
struct UndoneFile {
  Strings code;
  Strings fixed;  ///< The same as `code`, until the fixed lines are rewritten. Then it keeps them as they were.
  Strings buggy;

  bool operator==(const UndoneFile&) const = default;
};

/// How much of a change is left out where it rewrites the fixed lines.
enum class Reach { lines, function, file };

/// A three-way merge: applies to both sides what turns the code into `next`, but for what collides with them.
/// Returns whether anything collided.
bool follow_change(UndoneFile& file, const Strings& next, Reach reach);

/// The lines of the functions in which the sides differ from the code.
Strings lines_around_fix(const UndoneFile& file);

}  // namespace pawl
