#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

/// What lies below a folder, each list sorted.
struct TreeListing {
  Strings files;
  Strings links;          ///< Those of the files that are symlinks.
  Strings empty_folders;  ///< Such as a submodule that is not checked out.
  Strings submodules;     ///< Those that are checked out.
  Strings ignored;        ///< Ignored folders, build trees and virtualenvs are named but not entered.
};

/// `cache` is left out.
TreeListing list_tree(const fs::path& root, const fs::path& cache);

/// Whether the folder is a build tree, by the files that build systems put at the top of one.
bool is_build_tree(const fs::path& folder);

/// Whether a package manager filled the folder.
bool is_installed_dependencies(const fs::path& folder);

}  // namespace pawl
