#pragma once

#include "undo/hunk_matching.hpp"

namespace pawl {

/// Finds the fixed lines word by word, after they were reformatted, renamed or edited, and undoes the fix there.
/// What was changed since stays where it can. The place is exact if only names and layout differ.
std::optional<HunkPlace> match_words(const Hunk& hunk, const Strings& lines);

}  // namespace pawl
