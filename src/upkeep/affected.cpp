#include "upkeep/affected.hpp"

#include <fmt/format.h>

#include "check/inspection.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

/// What to do about a bug that `commit` has.
std::string remedy(const Git& git, const TestSpec& regression, const std::string& commit) {
  const auto fix = regression.proof.fix.empty() ? std::nullopt : git.resolve(regression.proof.fix);
  if (!fix) return fmt::format("`pawl bisect {}` names the commit to backport", regression.id);
  if (git.is_ancestor(*fix, commit))
    return fmt::format("it has the fix {}, so look for what undid that", short_commit(*fix));
  const Strings parents = git.parents(*fix);
  const auto before = git.resolve(regression.proof.commit);
  // The fix of a branch is all its commits.
  const bool is_range = before && !is_in(*before, parents) && git.is_ancestor(*before, *fix);
  return fmt::format("backport it: git cherry-pick -x {}{}",
                     is_range             ? short_commit(*before) + ".."
                     : parents.size() > 1 ? "-m 1 "
                                          : "",
                     short_commit(*fix));
}

Judgement judge_on(const Services& services, const Claim& claim, const TestRun& run, const std::string& commit) {
  if (run.ended_green()) return {Verdict::passed};
  if (services.prover.shows(services.workspace, claim, run))
    return {Verdict::reproduced, {run.failure.value().headline(), remedy(*services.history.git(), claim.test, commit)}};
  const Reason cause =
      run.failure ? Reason(fmt::format("it fails with {}, which is not its bug", run.failure->headline())) : run.reason;
  return {Verdict::inconclusive,
          cause.within("the test cannot tell there: ",
                       fmt::format("`pawl bisect {}` says since when the bug existed", claim.test.id))};
}

}  // namespace

Report find_affected(const Services& services, const std::string& revision, const Strings& prefixes) {
  const Workspace& workspace = services.workspace;
  const std::string commit = services.history.require_commit("affected", revision);
  Inspection inspection;
  inspection.entries = inspect_manifests(services, prefixes.empty() ? manifest_paths(workspace.root, workspace.config)
                                                                    : manifests_named(workspace, prefixes));
  if (inspection.entries.empty())
    throw Error("there is no regression to run",
                "check out the branch that has the fixes and their regressions, and run this there");

  std::vector<Inspected*> entries;
  std::vector<Claim> claims;
  for (auto& entry : inspection.entries) {
    if (!entry.can_run()) continue;
    entries.push_back(&entry);
    claims.push_back({entry.current(), entry.current().signature, entry.current().proof});
  }
  std::vector<TestRun> runs =
      claims.empty() ? std::vector<TestRun>() : services.prover.run_on(workspace, commit, claims);
  for (std::size_t i = 0; i < claims.size(); ++i)
    entries[i]->row.judgement = judge_on(services, claims[i], runs[i], commit);
  return inspection.finish(services, "affected");
}

}  // namespace pawl
