#pragma once

#include <string>
#include <vector>

#include "base/git.hpp"
#include "targets/backend.hpp"

namespace pawl {

struct OldRun {
  TestRun run;
  bool had_todays_conftests = false;
};

/// Runs today's tests on the code of `commit`, exported outside the checkout.
///
/// A test is often younger than the build rules for it. Where it does not build, the build files and test support of
/// `later` (a commit, or "") and then of today are laid over the old tree, and it is tried again.
std::vector<OldRun> run_on_commit(const Workspace& today, const Git& git, const std::string& commit,
                                  const std::string& later, const std::vector<const Manifest*>& regressions);

}  // namespace pawl
