#pragma once

#include <vector>

#include "tree/history.hpp"

namespace pawl {

/// The changes after `revision`, newest first: the uncommitted work, and each commit along the first parents.
/// On a branch that is to be merged, its commits and the uncommitted work are one change.
std::vector<Change> changes_since(History& history, const Config& config, const std::string& revision);

/// Whether the change is work that is not merged yet.
bool is_under_way(const Git& git, const Change& change, const std::string& since);

/// A branch often ends with the test or a tidying, so it goes by the first of its commits that calls itself a fix.
std::string title_of_branch(const Git& git, const Change& change);

}  // namespace pawl
