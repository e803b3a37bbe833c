#pragma once

#include <optional>

#include "model/manifest.hpp"

namespace pawl {

/// Where a hunk stands in a file.
struct Match {
  std::size_t start = 0;
  std::size_t count = 0;  ///< Of the lines to replace.
  Strings replacement;    ///< The buggy lines, indented and named as the file is now.

  /// Whether these surely are the fixed lines. A guess can help to show a bug, but never that a test is blind.
  bool is_exact = false;
};

/// Finds the fixed lines as they are, whatever their indentation. Where the buggy lines are back already, the match
/// replaces them by themselves.
std::optional<Match> match_lines(const Hunk& hunk, const Strings& lines);

/// Finds the fixed lines after they were reformatted or some of their names were changed.
std::optional<Match> match_tokens(const Hunk& hunk, const Strings& lines);

/// Finds what became of fixed lines that were edited, by the first and the last of them or by their neighbours.
std::optional<Match> match_edges(const Hunk& hunk, const Strings& lines);

/// How many letters and digits the lines have. Few of them identify no place.
std::size_t weight_of(const Strings& lines);

}  // namespace pawl
