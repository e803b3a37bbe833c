#pragma once

#include <vector>

#include "model/manifest.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// The hunks that lead from one state of a file back to another. Nothing for a binary file or a link.
std::optional<Undo> hunks_between(const std::string& file, const FileState& buggy, const FileState& fixed);

/// A hunk at its place in some tree.
struct PlacedHunk {
  Hunk hunk;  ///< As it would be written for that tree.
  std::size_t start = 0;
  bool is_exact = false;

  /// Whether the code there already reads as the undo would leave it.
  [[nodiscard]] bool is_undone() const;
  [[nodiscard]] bool overlaps(const PlacedHunk& other) const;
};

/// Whether some hunk of each side overlaps one of the other, or lies fewer than `lines` from it.
bool come_within(std::size_t lines, const std::vector<PlacedHunk>& some, const std::vector<PlacedHunk>& others);

struct Placement {
  std::vector<PlacedHunk> placed;  ///< By file and line.
  Strings lost;                    ///< The files of the hunks that have no place.

  [[nodiscard]] bool is_exact() const;
  /// Whether the code surely reads as all the hunks would leave it.
  [[nodiscard]] bool is_reverted() const;
};

/// What becomes of later edits to the fixed lines.
enum class LaterEdits { keep, undo };

/// Finds each hunk by the lines that it replaces: in its file, else in any other file of the product of that type.
Placement place_undo(const Workspace& tree, const Undo& undo, LaterEdits later = LaterEdits::keep);

/// The hunks that turn the lines of a file, `fixed`, into `buggy`.
std::vector<PlacedHunk> placed_between(const std::string& file, const Strings& buggy, const Strings& fixed);

/// None for what is no file.
Strings lines_of(const FileState& file);

/// The hunks of each part, by its number.
std::map<int, Undo> parts_of(const Undo& undo);

Undo undo_of(const std::vector<PlacedHunk>& hunks);

/// The hunks in the notation of a diff, in at most `limit` lines.
std::string show_undo(const Undo& undo, std::size_t limit);

/// The files of `tree` with the hunks undone. Line ends and a BOM stay as they are.
Overlay apply_undo(const Workspace& tree, const std::vector<PlacedHunk>& hunks);

}  // namespace pawl
