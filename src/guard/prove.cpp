#include "guard/prove.hpp"

#include "guard/inspection.hpp"
#include "guard/judging.hpp"
#include "guard/proof.hpp"
#include "guard/revert.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {

Report prove_regressions(const Workspace& workspace, const Strings& prefixes, bool revert) {
  Inspection inspection;
  inspection.entries = inspect_manifests(workspace, prefixes.empty() ? manifest_paths(workspace.root, workspace.config)
                                                                     : manifests_named(workspace, prefixes));
  if (inspection.entries.empty()) throw Error("there is no regression to prove", "save or adopt one first");
  std::vector<Inspected*> entries;
  std::vector<const Manifest*> regressions;
  for (auto& entry : inspection.entries) {
    if (!entry.row.unproven.empty())
      inspection.report.warnings.push_back(entry.row.id + " was rebound without proof: " + entry.row.unproven);
    if (!entry.intact()) continue;
    entries.push_back(&entry);
    regressions.push_back(&entry.manifest.value());
  }
  const auto git = Git::open(workspace.root);
  const std::vector<TestRun> today = Backends(workspace).run(single_jobs(workspace, regressions), {});
  const std::vector<Proven> proofs = fail_on_buggy_commits(workspace, git.get(), regressions);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Judgement judgement = judge_run(*regressions[i], today[i]);
    if (judgement.verdict == Verdict::passed) {
      judgement = revert && proofs[i].holds() ? fail_with_fix_undone(workspace, *git, *regressions[i], proofs[i].commit)
                                              : proofs[i].judgement;
    }
    entries[i]->row.judgement = judgement;
  }
  return inspection.finish(workspace, "prove");
}

Strings manifests_named(const Workspace& workspace, const Strings& prefixes) {
  Strings ids = manifest_paths(workspace.root, workspace.config);
  for (auto& id : ids) id = fs::path(id).stem();
  Strings files;
  for (const auto& prefix : prefixes) {
    if (const std::string file = manifest_path(workspace.config, resolve_id(prefix, ids)); !is_in(file, files))
      files.push_back(file);
  }
  return files;
}

}  // namespace pawl
