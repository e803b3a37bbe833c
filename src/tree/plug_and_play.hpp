#pragma once

#include <string>

#include "base/files.hpp"

namespace pawl {

/// Whether `yarn install` makes this git-ignored file or folder in place of node_modules.
bool is_installed_by_yarn(const fs::path& path);

/// Whether this is a file in which Yarn's Plug'n'Play says where each package is.
bool is_package_map(const fs::path& file);

/// Such a file names packages by relative paths, even those in Yarn's global cache. This is `text` for the file's
/// `copy`: a path that leaves the repository at `top` leads to the same place as from the `original`.
std::string relocate_packages(const std::string& text, const fs::path& top, const fs::path& original,
                              const fs::path& copy);

}  // namespace pawl
