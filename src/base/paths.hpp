#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

/// Throws unless `relative` is a path that, as written, stays below the project root and out of `.git`.
void require_relative(std::string_view relative);

/// `root / relative`. Throws if the path, or a symlink on it, leads outside `root`, which must be canonical.
fs::path resolve_inside(const fs::path& root, std::string_view relative);

/// `path` from `root`, or nothing if it lies elsewhere. Looks at the text only.
std::optional<std::string> relative_to(const fs::path& root, const fs::path& path);

bool is_below(std::string_view path, std::string_view folder);

/// The way from the folder of `file` back to the root, such as "../..".
std::string way_up(std::string_view file);

/// What follows the last dot of the file's name.
std::string_view extension_of(std::string_view path);

/// Whether the code of one file could stand in the other, as after a move from .js to .mjs.
bool have_same_type(std::string_view one, std::string_view other);

/// "a/b", "a" and "" for "a/b/c".
Strings folders_above(const std::string& file);

}  // namespace pawl
