#include "audit/collection.hpp"

#include <re2/re2.h>

#include "base/paths.hpp"
#include "guard/hand_written.hpp"
#include "guard/inspection.hpp"
#include "guard/judging.hpp"
#include "store/manifest_file.hpp"
#include "suite/budget.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

Strings test_files_in(const Workspace& workspace, const std::string& path) {
  if (!contains(path, "::") && !fs::exists(path) && !workspace.read(path))
    throw Error("--also: " + path + " does not exist", "name a folder or file of tests");
  if (contains(path, "::") || !fs::is_directory(path)) return {path};
  const auto folder = relative_to(workspace.root, fs::canonical(path));
  if (!folder) throw Error("--also: " + path + " lies outside the project", "name a folder of its tests");
  Strings files;
  for (const auto& file : workspace.files()) {
    if ((*folder != "." && !is_below(file, *folder)) || looks_generated(workspace.config, file)) continue;
    if (is_pytest_module(file) || (is_cpp_source(file) && contains(read_file(workspace.root / file), "TEST")))
      files.push_back(workspace.root / file);
  }
  if (files.empty())
    throw Error("--also: " + path + " holds no pytest or GoogleTest file", "name a folder or file of tests");
  return files;
}

/// An ordinary test may be skipped or disabled. One that cannot be built or collected leaves the analysis incomplete.
bool breaks_analysis(const Judgement& first_run) {
  static const RE2 harmless("[Ss]kipped|xfail|disabled|did not collect");
  return first_run.verdict == Verdict::not_run && !RE2::PartialMatch(first_run.reason, harmless);
}

}  // namespace

void collect_coverage(const Workspace& workspace, const Strings& also, Audit& audit) {
  Inspection inspection;
  inspection.entries = inspect_manifests(workspace, manifest_paths(workspace.root, workspace.config));
  std::set<TestRef> taken;
  std::vector<Inspected*> entries;
  for (auto& entry : inspection.entries) {
    if (!entry.intact() || entry.manifest.value().kind == "command") continue;
    audit.tests.push_back({entry.row.id, entry.manifest.value(), true});
    taken.insert(entry.manifest.value().test);
    entries.push_back(&entry);
  }
  Strings names;
  for (const auto& path : also) append(names, test_files_in(workspace, path));
  for (auto& manifest : bind_hand_written(workspace, names)) {
    if (taken.insert(manifest.test).second) audit.tests.push_back({manifest.test.label(), std::move(manifest)});
  }
  if (audit.tests.empty())
    throw Error("there is no Python or native test to audit",
                "save or adopt one, or name tests with --also; `pawl report --html` also shows command targets");

  const Budgets budgets(workspace);
  std::vector<TestJob> jobs;
  jobs.reserve(audit.tests.size());
  for (const auto& test : audit.tests) jobs.push_back({&test.manifest, 1, budgets.limit_for(test.manifest)});
  std::vector<TestRun> runs = Backends(workspace).run(jobs, {.coverage = true});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    AuditedTest& test = audit.tests[i];
    test.first_run = judge_audited(test, runs[i]);
    test.seconds = runs[i].seconds;
    test.line = line_of_test(workspace, test.manifest.test);
    test.coverage.arcs = std::move(runs[i].coverage.arcs);
    if (runs[i].skipped_cases) test.left_out = "some of its cases were skipped";
    if (!test.is_regression && breaks_analysis(test.first_run) &&
        !is_in(test.first_run.reason, inspection.report.errors)) {
      inspection.report.errors.push_back(test.first_run.reason);
    }
    if (!test.is_regression) continue;
    entries[i]->row.judgement = test.first_run;
    entries[i]->row.seconds = test.seconds;
  }
  audit.report = inspection.finish(workspace, "audit");
}

Judgement judge_audited(const AuditedTest& test, const TestRun& run) {
  if (test.is_regression) return judge_run(test.manifest, run);
  if (ended_green(run)) return {Verdict::passed};
  if (!run.failure) return {Verdict::not_run, run.reason};
  return {run.outcome == TestRun::Outcome::timed_out ? Verdict::timed_out : Verdict::failed_differently,
          run.failure->headline()};
}

}  // namespace pawl
