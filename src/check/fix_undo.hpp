#pragma once

#include "check/definitions.hpp"
#include "inputs/aim.hpp"
#include "proof/changes.hpp"
#include "undo/undo.hpp"

namespace pawl {

/// What is left of a change in today's code, and how to take that back.
struct FixUndo {
  std::vector<PlacedHunk> hunks = {};  ///< Those that surely are the change's own lines.
  Undo at_fix = {};                    ///< All hunks, as they read in the change's own commit.
  std::size_t parts = 0;               ///< How many hunks of product code the change had.
  std::size_t lost = 0;
  bool was_edited = false;            ///< Some that are lost still stand, mixed with later edits.
  bool is_reverted = false;           ///< The code reads as it did before the change.
  bool is_in_build_files = false;     ///< It changed nothing else of the product.
  bool changes_dependencies = false;  ///< No undo puts those back.

  static FixUndo whole(const std::vector<PlacedHunk>& all) { return {all, {}, all.size()}; }

  [[nodiscard]] bool is_whole() const { return lost == 0; }
  /// A part of a fix can still bring its bug back. A small part is more likely to break something else.
  [[nodiscard]] bool is_worth_trying() const { return !hunks.empty() && 2 * lost <= parts; }
  [[nodiscard]] Undo undo() const { return undo_of(hunks); }
  [[nodiscard]] Strings files() const;
  /// Its lines and text.
  [[nodiscard]] Aim aim() const;
  /// As `git apply` takes it.
  [[nodiscard]] std::string patch(const Workspace& tree) const;
  /// The hunks that `stored` lacks, but for those that only define what other hunks use.
  [[nodiscard]] std::vector<PlacedHunk> beyond(const Undo& stored) const;
};

/// The files of the product that a change touched.
Strings product_files(const Services& services, const Change& change);

/// For what the change did to `files`. Throws if this clone lacks a version of one.
FixUndo undo_on_todays_code(const Services& services, const Change& change, const Strings& files,
                            const HunkFilter& is_wanted = {});

/// Whether lines much like those of a hunk were written since, in any file of their type.
bool stands_elsewhere(const Services& services, const Change& change, const FixUndo& undo);

/// All of a change whose lines were edited since, by a three-way merge. It has a `control` if it takes later code away
/// too. Nothing if `undo` is whole, or its lines are gone.
std::optional<RemadeUndo> merge_with_later_edits(const Services& services, const Change& change, const FixUndo& undo);

}  // namespace pawl
