#pragma once

#include <vector>

#include "tree/history.hpp"

namespace pawl {

/// The changes after `revision`, newest first: the uncommitted work, and each commit along the first parents.
/// On a branch that is to be merged, its commits and the uncommitted work are one change.
std::vector<Change> changes_since(History& history, const std::string& revision);

}  // namespace pawl
