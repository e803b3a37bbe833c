#include "audit/collection.hpp"

#include "check/hand_written.hpp"
#include "check/inspection.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

/// An ordinary test may be skipped or disabled. One that cannot be built or collected leaves the analysis incomplete.
bool breaks_analysis(const Judgement& first_run) {
  return first_run.verdict == Verdict::not_run && first_run.reason.cause != Cause::switched_off;
}

}  // namespace

void collect_coverage(const Services& services, const Strings& also, Audit& audit) {
  const Workspace& workspace = services.workspace;
  Inspection inspection;
  inspection.entries = inspect_manifests(services, manifest_paths(workspace.root, workspace.config));
  std::set<TestRef> taken;
  std::vector<Inspected*> entries;
  for (auto& entry : inspection.entries) {
    if (!entry.intact() || !services.tools.traits(entry.manifest.value()).has_coverage()) continue;
    audit.tests.push_back({entry.row.id, entry.manifest.value(), true});
    taken.insert(entry.manifest.value().test);
    entries.push_back(&entry);
  }
  for (auto& spec : bind_hand_written(services, also)) {
    if (taken.insert(spec.test).second) audit.tests.push_back({spec.test.label(), std::move(spec)});
  }
  if (audit.tests.empty())
    throw Error("there is no Python or native test to audit",
                "save or adopt one, or name tests with --also; `pawl report --html` also shows command targets");

  std::vector<TestJob> jobs;
  jobs.reserve(audit.tests.size());
  for (const auto& test : audit.tests)
    jobs.push_back({&test.spec, first_seed, time_limit(workspace.config, test.spec)});
  std::vector<TestRun> runs =
      services.tools.run(workspace, jobs, {.isolation = RunOptions::Isolation::shared, .coverage = true});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    AuditedTest& test = audit.tests[i];
    test.first_run = judge_audited(test, runs[i], services.layout());
    test.seconds = runs[i].seconds;
    test.line = services.tools.line_of(workspace, test.spec.test);
    test.coverage.arcs = std::move(runs[i].coverage.arcs);
    if (!runs[i].absence.empty()) test.left_out = "some of its cases were skipped";
    if (!test.is_regression && breaks_analysis(test.first_run) &&
        !is_in(test.first_run.reason.describe(), inspection.report.errors)) {
      inspection.report.errors.push_back(test.first_run.reason.describe());
    }
    if (!test.is_regression) continue;
    entries[i]->row.judgement = test.first_run;
    entries[i]->row.seconds = test.seconds;
  }
  audit.report = inspection.finish(services, "audit");
}

Judgement judge_audited(const AuditedTest& test, const TestRun& run, const Layout& layout) {
  if (test.is_regression) return verdict_of(test.spec, run, layout);
  if (run.ended_green()) return {Verdict::passed};
  if (!run.failure) return {Verdict::not_run, run.reason};
  return {run.outcome == TestRun::Outcome::timed_out ? Verdict::timed_out : Verdict::failed_differently,
          run.failure->headline()};
}

}  // namespace pawl
