#pragma once

#include <set>

#include "tree/workspace.hpp"

namespace pawl {

/// The files and folders outside the checkout to which its links lead, git-ignored ones included.
/// Where there are very many, the folders that hold them.
std::set<fs::path> linked_places(const Workspace& checkout);

/// The other checkouts of the same repository.
std::vector<fs::path> other_worktrees(const Workspace& checkout);

}  // namespace pawl
