#include "verify/prove.hpp"

#include "check/inspection.hpp"
#include "store/manifest_file.hpp"

namespace pawl {

Report prove_regressions(const Services& services, const Strings& prefixes, bool revert) {
  const Workspace& workspace = services.workspace;
  Inspection inspection;
  inspection.entries = inspect_manifests(services, prefixes.empty() ? manifest_paths(workspace.root, workspace.config)
                                                                    : manifests_named(workspace, prefixes));
  if (inspection.entries.empty()) throw Error("there is no regression to prove", "save or adopt one first");
  std::vector<Inspected*> entries;
  TestSpecs regressions;
  for (auto& entry : inspection.entries) {
    if (!entry.row.unproven.empty())
      inspection.report.warnings.push_back(entry.row.id + " was rebound without proof: " + entry.row.unproven);
    if (!entry.can_run()) continue;
    entries.push_back(&entry);
    regressions.push_back(&entry.current());
  }
  const std::vector<TestRun> today = services.tools.run(workspace, single_jobs(workspace.config, regressions), {});
  std::vector<Inspected*> passing;
  std::vector<Claim> claims;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const TestSpec& regression = *regressions[i];
    entries[i]->row.judgement = verdict_of(regression, today[i], services.layout());
    // The receipt of an edited test is out of date.
    if (entries[i]->today ? today[i].passed == 0 || today[i].failure : entries[i]->verdict() != Verdict::passed)
      continue;
    passing.push_back(entries[i]);
    claims.push_back({.test = regression, .bug = regression.signature, .proof = regression.proof});
  }
  const std::vector<Evidence> evidence =
      services.prover.prove(workspace, claims, {.by_undo = revert, .by_commits = !revert});
  for (std::size_t i = 0; i < claims.size(); ++i) {
    Judgement& judgement = passing[i]->row.judgement = verdict_of(claims[i], evidence[i], services.layout());
    passing[i]->row.steps = evidence[i].steps;
    if (!revert || !judgement.reason.next.empty()) continue;
    if (judgement.verdict == Verdict::inconclusive) judgement.reason.next = "use plain `pawl prove`";
    if (judgement.verdict != Verdict::not_proven || evidence[i].pair != Evidence::Pair::undo) continue;

    judgement.reason.next = claims[i].test.adopted()
                                ? "make the test reach the bug again, or retire it if the bug cannot return"
                                : "save an input that reaches the bug today, or try `pawl rebind --original`";
  }
  return inspection.finish(services, "prove");
}

}  // namespace pawl
