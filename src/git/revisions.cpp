#include "git/revisions.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace pawl {

std::string require_revision(const Git& git, const std::string& flag, const std::string& revision) {
  if (const auto commit = git.resolve(revision)) return *commit;
  std::string step = git.is_shallow() ? "fetch the history: git fetch --unshallow" : "fetch it, or name another";
  // A fresh clone has all branches but one only under the name of its remote.
  constexpr std::string_view remotes = "refs/remotes/";
  for (const auto& branch : git.branches()) {
    if (branch.starts_with(remotes) && branch.substr(branch.find('/', remotes.size()) + 1) == revision)
      step = "name the remote's branch: " + branch.substr(remotes.size());
  }
  throw Error(fmt::format("{}: this {}clone has no revision '{}'", flag, git.is_shallow() ? "shallow " : "", revision),
              step);
}

}  // namespace pawl
