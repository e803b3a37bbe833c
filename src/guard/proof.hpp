#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "guard/old_tree.hpp"
#include "model/report.hpp"

namespace pawl {

struct Proven {
  Judgement judgement{Verdict::inconclusive, "this is not a git repository"};  ///< proven, not_proven or inconclusive.
  std::string commit = {};                                                     ///< On which the test failed.
  OldRun red = {};

  [[nodiscard]] bool holds() const { return judgement.verdict == Verdict::proven; }
};

/// Runs today's test of each regression on its buggy commit, and looks for the recorded failure.
std::vector<Proven> fail_on_buggy_commits(const Workspace& workspace, const Git* git,
                                          const std::vector<const Manifest*>& regressions);

/// The oldest of the commits that lead to HEAD with `has` true all the way. Nothing if HEAD lacks it.
std::optional<std::string> commit_that_added(const Git& git, const std::function<bool(const std::string& commit)>& has);

/// Sets each regression's receipt from the run in which it failed and from a run on today's code, and returns today's
/// runs as judged by those receipts. A `red` run with no failure stands for a change accepted without proof.
std::vector<TestRun> settle_receipts(const Workspace& workspace, const std::vector<Manifest*>& regressions,
                                     const std::vector<OldRun>& red);

}  // namespace pawl
