#pragma once

#include "check/services.hpp"
#include "inputs/aim.hpp"
#include "undo/undo.hpp"

namespace pawl {

/// What is left of a change in today's code, and how to take that back.
struct FixUndo {
  std::vector<PlacedHunk> hunks;  ///< Those that surely are the change's own lines.
  std::size_t parts = 0;          ///< How many hunks of product code the change had.
  std::size_t lost = 0;
  bool is_reverted = false;  ///< The code reads as it did before the change.

  [[nodiscard]] bool is_whole() const { return lost == 0; }
  /// A part of a fix can still bring its bug back. A small part is more likely to break something else.
  [[nodiscard]] bool is_worth_trying() const { return !hunks.empty() && 2 * lost <= parts; }
  [[nodiscard]] Undo undo() const { return undo_of(hunks); }
  [[nodiscard]] Strings files() const;
  /// Its lines and text.
  [[nodiscard]] Aim aim() const;
  /// As `git apply --unidiff-zero` takes it.
  [[nodiscard]] std::string patch() const;
};

/// Throws if this clone lacks a version of one of its files.
FixUndo undo_on_todays_code(const Services& services, const Change& change);

/// The functions, classes and macros that some lines seem to define, in any common language.
std::set<std::string> names_defined_in(const Strings& lines);

}  // namespace pawl
