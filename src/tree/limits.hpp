#pragma once

#include "tree/workspace.hpp"

namespace pawl {

/// Keeps every child from here on out of the checkout, what its links lead to, git's data, other worktrees and the home
/// folder, but for the caches of tools and what the config opens. Call it before any thread starts or any temporary
/// file is made.
void confine_to(const Workspace& checkout);

/// What is protected on this machine, for people. Throws if the kernel enforces nothing.
std::string describe_protection(const Workspace& checkout);

}  // namespace pawl
