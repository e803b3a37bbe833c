#include "guard/verify.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "guard/drift.hpp"
#include "guard/judging.hpp"
#include "guard/reproof.hpp"
#include "guard/surroundings.hpp"
#include "suite/budget.hpp"
#include "suite/coverage_cache.hpp"
#include "suite/selection.hpp"

namespace pawl {
namespace {

void keep_shard(const Shard& wanted, std::vector<PlannedJob>& jobs, Report& report) {
  Strings all;
  std::vector<PlannedJob> own;
  for (const auto& job : jobs) {
    if (static_cast<int>(all.size() % wanted.count) == wanted.index - 1) own.push_back(job);
    all.push_back(fmt::format("{} {}", job.regression->id, job.seed));
  }
  report.shard = {wanted.index, wanted.count, hash_fields(all).substr(0, 16), all.size()};
  jobs = std::move(own);
}

void keep_changed(const Workspace& workspace, const std::string& revision, std::vector<PlannedJob>& jobs,
                  Inspection& inspection) {
  if (!inspection.git) throw Error("--changed-since needs a git repository that can be read", "run pawl in a clone");
  const Selection selection = select_changed(workspace, *inspection.git, revision, jobs);
  Report& report = inspection.report;
  report.stats["selected"] = selection.reached.size();
  report.stats["fell_back"] = selection.fell_back.size();
  report.stats["jobs_left_out"] =
      std::erase_if(jobs, [&](const PlannedJob& job) { return !selection.includes(job.regression->id); });
  std::map<std::string, std::size_t> reasons;
  for (const auto& [id, reason] : selection.fell_back) ++reasons[reason];
  for (const auto& [reason, count] : reasons)
    report.notes.push_back(fmt::format("{} fell back to running: {}", count_of(count, "test"), reason));
}

std::vector<PlannedJob> plan_jobs(const Workspace& workspace, const VerifyOptions& options, Inspection& inspection) {
  Report& report = inspection.report;
  Plan plan = expand_suite(workspace.config, inspection.manifests(), options.filter);
  append(report.errors, plan.errors);
  report.stats = {
      {"tests", plan.tests}, {"raw_jobs", plan.raw_jobs}, {"duplicates_dropped", plan.raw_jobs - plan.jobs.size()}};
  const auto is_retired = [](const Inspected& entry) { return entry.row.judgement.verdict == Verdict::retired; };
  if (plan.errors.empty() && plan.jobs.size() < options.min_jobs) {
    report.errors.push_back(Error(fmt::format("the plan has {}, fewer than --min-jobs {}",
                                              count_of(plan.jobs.size(), "job"), options.min_jobs),
                                  std::ranges::all_of(inspection.entries, is_retired)
                                      ? "save or adopt a regression, or pass --min-jobs 0"
                                      : "check the filters, or lower --min-jobs")
                                .describe());
  }
  if (options.shard) keep_shard(*options.shard, plan.jobs, report);
  try {
    if (!options.changed_since.empty()) keep_changed(workspace, options.changed_since, plan.jobs, inspection);
  } catch (const Error& error) {
    report.errors.push_back(error.describe());
  }
  report.stats["jobs"] = plan.jobs.size();
  for (const auto& job : plan.jobs) report.jobs.push_back({job.regression->id, job.seed});
  return std::move(plan.jobs);
}

class JobRunner {
 public:
  JobRunner(const Workspace& workspace, const VerifyOptions& options, Inspection& inspection)
      : workspace_(workspace), options_(options), inspection_(inspection), backends_(workspace), budgets_(workspace) {
    if (options.record_coverage) coverage_.emplace(CoverageCache::load(workspace)).begin(workspace);
  }

  /// Seed-major jobs run in rounds, so that no kind of target starts its second seed before another had its first.
  void run(const std::vector<PlannedJob>& planned) {
    std::vector<std::vector<std::size_t>> rounds;
    std::map<const Manifest*, std::size_t> seen;
    for (std::size_t i = 0; i < planned.size(); ++i) {
      const Inspected& entry = inspection_.entry(planned[i].regression->id);
      inspection_.report.jobs[i].verdict = entry.row.judgement.verdict;
      if (!entry.intact()) continue;
      const std::size_t round = options_.filter.seed_major ? seen[planned[i].regression]++ : 0;
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round].push_back(i);
    }
    for (const auto& round : rounds) run_round(planned, round);
    budgets_.save();
    if (coverage_ && !coverage_->save(workspace_))
      inspection_.report.warnings.push_back("the coverage could not be written to " + workspace_.cache().string());
  }

 private:
  void run_round(const std::vector<PlannedJob>& planned, const std::vector<std::size_t>& positions) {
    std::vector<TestJob> jobs;
    jobs.reserve(positions.size());
    for (const std::size_t i : positions)
      jobs.push_back({planned[i].regression, planned[i].seed, budgets_.limit_for(*planned[i].regression)});
    // Together, a test could find in a cache what another had computed, and seem not to need that code.
    const RunOptions how{.isolation = coverage_ ? RunOptions::Isolation::forked : RunOptions::Isolation::batched,
                         .coverage = coverage_.has_value(),
                         .fail_fast = options_.fail_fast};
    const std::vector<TestRun> runs =
        stopped_ || interrupted() ? std::vector<TestRun>(jobs.size()) : backends_.run_until_interrupted(jobs, how);
    stopped_ = stopped_ || (options_.fail_fast &&
                            std::ranges::any_of(runs, [](const TestRun& run) { return run.failure.has_value(); }));
    for (std::size_t k = 0; k < jobs.size(); ++k) record(jobs[k], runs[k], inspection_.report.jobs[positions[k]]);
  }

  void record(const TestJob& job, const TestRun& run, Job& reported) {
    const Manifest& regression = *job.regression;
    Judgement judgement = judge_and_advise(regression, run);
    if (stopped_ && !interrupted() && judgement.reason == TestRun().reason) judgement.reason = skipped_by_fail_fast;
    if (run.failure && job.seed != 1) judgement.reason.insert(0, fmt::format("at seed {}: ", job.seed));
    reported.verdict = judgement.verdict;
    reported.seconds = run.seconds;
    Row& row = inspection_.entry(regression.id).row;
    row.worsen(judgement);
    row.seconds += run.seconds;
    if (run.failure && run.failure->line > 0 && fs::exists(workspace_.root / run.failure->file)) {
      row.file = run.failure->file;
      row.line = run.failure->line;
    }
    if (judgement.verdict != Verdict::passed) return;
    budgets_.record(regression, run.seconds);
    if (coverage_ && !interrupted()) coverage_->add(backends_, workspace_, job, run.coverage);
  }

  const Workspace& workspace_;
  const VerifyOptions& options_;
  Inspection& inspection_;
  Backends backends_;
  Budgets budgets_;
  std::optional<CoverageCache> coverage_;
  bool stopped_ = false;
};

}  // namespace

Report check_all(const Workspace& workspace, const CheckOptions& options) {
  Inspection inspection = inspect(workspace, options);
  append(inspection.report.errors, expand_suite(workspace.config, inspection.manifests(), {}).errors);
  for (const auto& entry : inspection.entries) {
    if (entry.intact() && needs_reproof(entry))
      inspection.report.notes.push_back(entry.row.id + " was rebound; `pawl verify --ci` will prove it again");
  }
  return inspection.finish(workspace, "check");
}

Report plan_all(const Workspace& workspace, const VerifyOptions& options) {
  Inspection inspection = inspect(workspace, options.check);
  plan_jobs(workspace, options, inspection);
  return inspection.finish(workspace, "plan");
}

Report verify_all(const Workspace& workspace, const VerifyOptions& options) {
  Inspection inspection = inspect(workspace, options.check);
  JobRunner(workspace, options, inspection).run(plan_jobs(workspace, options, inspection));
  try {
    throw_if_interrupted();
    mark_drifted(workspace, inspection.entries);
    reprove_changes(workspace, options.check.strict, inspection);
    check_surroundings(workspace, inspection);
  } catch (const Interrupted&) {
    inspection.report.errors.emplace_back("the run was interrupted");
  }
  for (auto& job : inspection.report.jobs) {
    // What was learned after the run holds for the regression's jobs too.
    const Verdict verdict = inspection.entry(job.id).row.judgement.verdict;
    const bool refutes_pass =
        verdict == Verdict::weakened || verdict == Verdict::inconclusive || verdict == Verdict::not_proven;
    if (job.verdict == Verdict::passed ? refutes_pass : verdict == Verdict::drifted) job.verdict = verdict;
  }
  return inspection.finish(workspace, "verify");
}

}  // namespace pawl
