#pragma once

#include <optional>

#include "toolbox/toolbox.hpp"
#include "tree/history.hpp"

namespace pawl {

/// Says which hunks to look at. An empty one takes all.
using HunkFilter = std::function<bool(const Hunk&)>;

/// The files of one change, as they were on either side of it.
class ChangedFiles {
 public:
  struct Versions {
    FileState before;
    FileState after;
    bool holds_tests = false;  ///< They are left out of both.
  };

  /// What takes the change to one file back, without its tests.
  struct Reversal {
    Undo code;
    Undo idle;  ///< Version numbers, comments and restyled lines.
    bool is_binary = false;
  };

  ChangedFiles(History& history, Change change) : history_(history), change_(std::move(change)) {}

  /// What a file held before the change, under whatever name.
  FileState before(const std::string& file);
  Versions product_in(const Toolbox& tools, const std::string& file);
  Reversal reverse(const Toolbox& tools, const std::string& file, const HunkFilter& is_wanted = {});

 private:
  const Overlay& removed();

  History& history_;
  Change change_;
  std::optional<Overlay> removed_;
};

/// Whether the line is empty, or looks like a comment in some common language.
bool looks_like_comment(const std::string& line);

/// The content of that one of the `gone` files which was renamed to `file`, as git would judge it.
std::optional<FileState> before_rename(const std::string& file, const std::string& text, const Overlay& gone);

}  // namespace pawl
