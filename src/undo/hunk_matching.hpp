#pragma once

#include <optional>

#include "model/manifest.hpp"

namespace pawl {

/// Where a hunk stands in a file.
struct HunkPlace {
  std::size_t start = 0;
  std::size_t count = 0;  ///< Of the lines to replace.
  Strings replacement;    ///< The buggy lines, indented and named as the file is now.

  /// Whether these surely are the fixed lines. A guess can help to show a bug, but never that a test is blind.
  bool is_exact = false;
};

/// Finds the fixed lines as they are, whatever their indentation. Where the buggy lines are back already, the match
/// replaces them by themselves.
std::optional<HunkPlace> match_lines(const Hunk& hunk, const Strings& lines);

/// Finds the place from which lines that the fix only added were taken out again.
std::optional<HunkPlace> match_removal(const Hunk& hunk, const Strings& lines);

/// Finds what became of fixed lines that were edited, by the first and the last of them or by their neighbours.
std::optional<HunkPlace> match_edges(const Hunk& hunk, const Strings& lines);

/// The place at which the buggy lines, indented as those are, stand for `count` lines.
HunkPlace replace_with_buggy(const Hunk& hunk, const Strings& lines, std::size_t start, std::size_t count);

/// How many letters and digits the lines have. Few of them identify no place.
std::size_t weight_of(const Strings& lines);

}  // namespace pawl
