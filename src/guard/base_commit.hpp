#pragma once

#include <optional>
#include <string>

#include "base/git.hpp"

namespace pawl {

struct BaseCommit {
  std::optional<std::string> commit;
  std::string problem;  ///< Why there is none, or why it is not the one that CI named.
};

/// The commit that today's regressions are compared with. Throws if `requested` names none.
BaseCommit find_base(const Git& git, const std::string& requested);

}  // namespace pawl
