#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

/// A run of lines that one text has in place of a run in another. Positions count from 0.
struct LineChange {
  std::size_t old_start = 0;
  std::size_t old_count = 0;
  std::size_t new_start = 0;
  std::size_t new_count = 0;
};

/// In order, with no context.
std::vector<LineChange> diff_lines(const Strings& before, const Strings& after);

/// The patch for `git apply` that turns one state of a file into another. `path` starts at the top of the repository.
std::string unified_diff(const std::string& path, const FileState& before, const FileState& after);

/// The removed and added lines of some of those changes in diff notation, at most `limit`.
std::string show_changes(const Strings& before, const Strings& after, const std::vector<LineChange>& changes,
                         std::size_t limit);

/// The same for all changes between two texts.
std::string short_diff(std::string_view before, std::string_view after, std::size_t limit);

}  // namespace pawl
