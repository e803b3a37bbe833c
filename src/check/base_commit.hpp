#pragma once

#include <optional>
#include <string>

#include "git/git.hpp"

namespace pawl {

struct BaseCommit {
  std::optional<std::string> commit;
  std::optional<std::string> branch_point;  ///< Where the branch left the default one, if the base is younger.
  std::string problem;                      ///< Why there is none, or why it is not the one that CI named.
};

/// The commit that today's regressions are compared with. Throws if `requested` names none.
BaseCommit find_base(const Git& git, const std::string& requested);

/// Where HEAD left the branch that it is to be merged into. Nothing on that branch itself.
std::optional<std::string> find_branch_point(const Git& git);

}  // namespace pawl
