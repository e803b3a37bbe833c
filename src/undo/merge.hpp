#pragma once

#include "base/text.hpp"

namespace pawl {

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
