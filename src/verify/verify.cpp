#include "verify/verify.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "check/receipts.hpp"
#include "suite/coverage_cache.hpp"
#include "suite/selection.hpp"
#include "verify/claims.hpp"
#include "verify/drift.hpp"
#include "verify/reverted_fixes.hpp"
#include "verify/review.hpp"

namespace pawl {
namespace {

/// Returns the regressions that have jobs, but none in this shard.
std::set<std::string> keep_shard(const Shard& wanted, std::vector<PlannedJob>& jobs, Report& report) {
  std::set<std::string> elsewhere;
  Strings all;
  std::vector<PlannedJob> own;
  for (const auto& job : jobs) {
    if (static_cast<int>(all.size() % wanted.count) == wanted.index - 1) own.push_back(job);
    all.push_back(fmt::format("{} {}", job.regression->id, job.seed));
    elsewhere.insert(job.regression->id);
  }
  for (const auto& job : own) elsewhere.erase(job.regression->id);
  report.shard = {wanted.index, wanted.count, hash_fields(all).substr(0, 16), all.size()};
  jobs = std::move(own);
  return elsewhere;
}

void keep_changed(const Services& services, const std::string& revision, std::vector<PlannedJob>& jobs,
                  Inspection& inspection) {
  if (inspection.git == nullptr)
    throw Error("--changed-since needs a git repository that can be read", "run pawl in a clone");
  const Selection selection = select_changed(services.workspace, services.tools, *inspection.git, revision, jobs);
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

struct Planned {
  std::vector<PlannedJob> jobs;
  std::set<std::string> elsewhere;       ///< The regressions that only other shards run.
  std::set<std::string> has_first_seed;  ///< In any shard.
};

Planned plan_jobs(const Services& services, const VerifyOptions& options, Inspection& inspection) {
  Report& report = inspection.report;
  Plan plan = expand_suite(services.config(), inspection.manifests(), options.filter);
  append(report.errors, plan.errors);
  report.stats = {
      {"tests", plan.tests}, {"raw_jobs", plan.raw_jobs}, {"duplicates_dropped", plan.raw_jobs - plan.jobs.size()}};
  const auto is_retired = [](const Inspected& entry) { return entry.row.judgement.verdict == Verdict::retired; };
  if (plan.errors.empty() && plan.jobs.size() < options.min_jobs) {
    const Error too_few =
        std::ranges::all_of(inspection.entries, is_retired)
            ? Error("no test is guarded", "run `pawl adopt --since REV` or `pawl save` first, or pass --min-jobs 0")
            : Error(fmt::format("the plan has {}, fewer than --min-jobs {}", count_of(plan.jobs.size(), "job"),
                                options.min_jobs),
                    "check the filters, or lower --min-jobs");
    report.errors.push_back(too_few.describe());
  }
  Planned planned;
  for (const auto& job : plan.jobs) {
    if (job.seed == first_seed) planned.has_first_seed.insert(job.regression->id);
  }
  if (options.shard) planned.elsewhere = keep_shard(*options.shard, plan.jobs, report);
  try {
    if (!options.changed_since.empty()) keep_changed(services, options.changed_since, plan.jobs, inspection);
  } catch (const Error& error) {
    report.errors.push_back(error.describe());
  }
  report.stats["jobs"] = plan.jobs.size();
  for (const auto& job : plan.jobs) report.jobs.push_back({job.regression->id, job.seed});
  planned.jobs = std::move(plan.jobs);
  return planned;
}

class JobRunner {
 public:
  JobRunner(const Services& services, const VerifyOptions& options, Inspection& inspection)
      : services_(services), workspace_(services.workspace), options_(options), inspection_(inspection) {
    if (options.record_coverage) coverage_.emplace(CoverageCache::load(workspace_)).begin(workspace_);
    how_ = {.coverage = options.record_coverage, .fail_fast = options.fail_fast};
  }

  /// Seed-major jobs run in rounds, so that no kind of target starts its second seed before another had its first.
  void run(const Planned& planned) {
    std::vector<std::vector<Slot>> rounds;
    std::vector<Slot> unplanned;
    std::map<const Manifest*, std::size_t> seen;
    for (std::size_t i = 0; i < planned.jobs.size(); ++i) {
      const PlannedJob& job = planned.jobs[i];
      Inspected& entry = inspection_.entry(job.regression->id);
      inspection_.report.jobs[i].verdict = entry.verdict();
      if (!entry.can_run()) continue;
      // The receipt of an edited test is out of date. Its proof stands in.
      if (entry.today) {
        entry.today->receipt.entries.clear();
        entry.today->receipt.cases = 1;
      }
      const std::size_t turn = seen[job.regression]++;
      const std::size_t round = options_.filter.seed_major ? turn : 0;
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round].push_back({&entry, job.seed, &inspection_.report.jobs[i]});
      // The bug may show only at the seed at which it was seen, so that one runs whatever the suite says.
      if (turn == 0 && !planned.has_first_seed.contains(entry.row.id))
        unplanned.push_back({&entry, first_seed, nullptr});
    }
    rounds.push_back(unplanned);
    for (const auto& round : rounds) run_round(round);
    if (coverage_ && !coverage_->save(workspace_))
      inspection_.report.warnings.push_back("the coverage could not be written to " + workspace_.cache().string());
  }

 private:
  struct Slot {
    Inspected* entry;
    int seed;
    Job* reported;
  };

  void run_round(const std::vector<Slot>& slots) {
    std::vector<TestJob> jobs;
    jobs.reserve(slots.size());
    for (const auto& slot : slots) {
      const Manifest& test = slot.entry->current();
      const bool has_undo = !test.proof.undo.empty();
      jobs.push_back({.regression = &test,
                      .seed = slot.seed,
                      .limit = time_limit(workspace_.config, test),
                      .is_alone = !has_undo,
                      .needs_receipt = !has_undo || !test.adopted() || !slot.entry->earlier.empty()});
    }
    const std::vector<TestRun> runs = stopped_ || interrupted()
                                          ? std::vector<TestRun>(jobs.size())
                                          : services_.tools.run_until_interrupted(workspace_, jobs, how_);
    stopped_ = stopped_ || (options_.fail_fast &&
                            std::ranges::any_of(runs, [](const TestRun& run) { return run.failure.has_value(); }));
    for (std::size_t k = 0; k < jobs.size(); ++k) record(slots[k], jobs[k], runs[k]);
  }

  void record(const Slot& slot, const TestJob& job, const TestRun& run) {
    Judgement judgement = verdict_with_advice(services_, *job.regression, run);
    if (stopped_ && !interrupted() && judgement.reason.cause == Cause::cut_short)
      judgement.reason = {"skipped by --fail-fast", "", Cause::fail_fast};
    if (run.is_unreported && slot.entry->today && job.regression->adopted() &&
        services_.tools.traits(*job.regression).runs_cases_by_name)
      judgement = {Verdict::missing,
                   {"its tool no longer reports " + job.regression->test.label(),
                    fmt::format("restore it from git, or run `pawl retire {} --reason ...`", job.regression->id)}};
    if (run.failure && (job.seed != first_seed || slot.reported == nullptr))
      judgement.reason = judgement.reason.within(fmt::format("at seed {}: ", job.seed));
    if (slot.reported != nullptr) {
      slot.reported->verdict = judgement.verdict;
      slot.reported->seconds = run.seconds;
    }
    Inspected& entry = *slot.entry;
    entry.row.seconds += run.seconds;
    if (run.ended_green() && !entry.green) entry.green = run;
    // An edited test stays so until it is proved.
    if (!entry.today || !run.ended_green()) entry.row.worsen(judgement);
    if (run.failure && run.failure->line > 0 && fs::exists(workspace_.root / run.failure->file)) {
      entry.row.file = run.failure->file;
      entry.row.line = run.failure->line;
    }
    if (judgement.verdict == Verdict::passed && coverage_ && !interrupted())
      coverage_->add(services_.tools, workspace_, job, run.coverage);
  }

  const Services& services_;
  const Workspace& workspace_;
  const VerifyOptions& options_;
  Inspection& inspection_;
  RunOptions how_;
  std::optional<CoverageCache> coverage_;
  bool stopped_ = false;
};

/// What was learned after the run holds for the regression's jobs too.
void update_jobs(Inspection& inspection) {
  for (auto& job : inspection.report.jobs) {
    const Inspected& entry = inspection.entry(job.id);
    const Verdict verdict = entry.verdict();
    const bool refutes_pass =
        verdict == Verdict::weakened || verdict == Verdict::inconclusive || verdict == Verdict::reproduced;
    const bool was_green =
        job.verdict == Verdict::passed || job.verdict == Verdict::redirected || job.verdict == Verdict::missing;
    if (was_green ? refutes_pass || verdict == Verdict::passed : verdict == Verdict::drifted) job.verdict = verdict;
  }
}

}  // namespace

Report check_all(const Services& services, const CheckOptions& options) {
  Inspection inspection = inspect(services, options);
  append(inspection.report.errors, expand_suite(services.config(), inspection.manifests(), {}).errors);
  for (const auto& entry : inspection.entries) {
    if (entry.intact() && was_rebound(entry))
      inspection.report.notes.push_back(entry.row.id + " was rebound; `pawl verify --ci` will prove it again");
  }
  if (std::ranges::count(inspection.entries, Verdict::edited, &Inspected::verdict) > 0)
    inspection.report.notes.emplace_back(
        "`pawl verify --ci` proves each edited test; `pawl rebind --all` accepts them for good");
  return inspection.finish(services, "check");
}

Report plan_all(const Services& services, const VerifyOptions& options) {
  Inspection inspection = inspect(services, options.check);
  plan_jobs(services, options, inspection);
  return inspection.finish(services, "plan");
}

Report verify_all(const Services& services, const VerifyOptions& options) {
  Inspection inspection = inspect(services, options.check, true);
  const Planned planned = plan_jobs(services, options, inspection);
  JobRunner(services, options, inspection).run(planned);
  try {
    throw_if_interrupted();
    report_reverted_fixes(find_reverted_fixes(services, inspection.report.base), inspection);
    mark_drifted(services, inspection.entries);
    prove_passes(services, inspection, planned.elsewhere);
    // Whether other tests answer for one that is gone is for the shard to say that has its job.
    for (const auto& id : services.config().on_edit == OnEdit::prove ? planned.elsewhere : std::set<std::string>()) {
      Inspected& entry = inspection.entry(id);
      if (is_gone(entry) && entry.manifest.value().adopted())
        entry.judge(Verdict::edited, entry.row.judgement.reason.text);
    }
  } catch (const Interrupted&) {
    inspection.report.errors.emplace_back("the run was interrupted");
  }
  update_jobs(inspection);
  return inspection.finish(services, "verify");
}

}  // namespace pawl
