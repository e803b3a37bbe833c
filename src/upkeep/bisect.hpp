#pragma once

#include <functional>

#include "check/services.hpp"

namespace pawl {

/// The life of one bug in the history.
struct Bisection {
  struct Commit {
    std::string id;
    std::string subject;
  };

  std::string id;
  Commit introduced;
  /// That commit, or an older one with the same faulty lines on which the test cannot tell.
  std::string affected_since;
  std::optional<Commit> fixed;  ///< Nothing if HEAD still has the bug.
  Strings affected_tags;        ///< In the order of their versions.
  Strings guessed_tags;         ///< Those of them on which the test cannot tell.
  Strings other_fixes;          ///< The commits that end the bug on other branches, as a cherry-pick does.
  std::string fixed_in;         ///< The first tag that has the fix, or "".
  Strings affected_branches;
  std::string origin;  ///< The address of the repository, or "".
  std::string failure;
  Strings refs;
  std::vector<Commit> skipped;  ///< The test does not build or run on them.
  Strings warnings;
};

/// Runs the regression's test on old commits. Writes nothing in the checkout.
/// `tell` gets a line for each commit that was tried.
Bisection bisect(const Services& services, const std::string& prefix,
                 const std::function<void(const std::string&)>& tell);

}  // namespace pawl
