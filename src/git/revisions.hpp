#pragma once

#include "git/git.hpp"

namespace pawl {

/// The commit that the user gave for `flag`. Throws if this clone has none of that name.
std::string require_revision(const Git& git, const std::string& flag, const std::string& revision);

}  // namespace pawl
