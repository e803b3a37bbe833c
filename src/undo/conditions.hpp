#pragma once

#include "undo/hunk_matching.hpp"

namespace pawl {

/// Finds a condition that the fix added and that is still there, whatever became of the lines around it, and makes it
/// false. That is a guess at what the bug needs.
std::optional<HunkPlace> match_condition(const Hunk& hunk, const Strings& lines);

}  // namespace pawl
