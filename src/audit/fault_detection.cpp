#include "audit/fault_detection.hpp"

#include <fmt/format.h>

#include "audit/collection.hpp"
#include "audit/mutants.hpp"
#include "base/progress.hpp"
#include "tree/copy.hpp"

namespace pawl {
namespace {

using Outcomes = std::map<std::size_t, std::string>;
using MutantBatch = std::vector<Mutant*>;

bool has_line(const LinesByFile& lines, const Mutant& mutant) {
  const auto found = lines.find(mutant.file);
  return found != lines.end() && found->second.contains(mutant.line);
}

bool reaches(const Coverage& coverage, const Mutant& mutant) {
  return has_line(coverage.lines, mutant) || has_line(coverage.lines_at_start, mutant);
}

std::string outcome_of(const TestRun& run, const Mutant& mutant) {
  if (run.outcome == TestRun::Outcome::timed_out) return "timeout";
  if (run.ended_green()) return reaches(run.coverage, mutant) ? "survived" : "not_reached";
  return run.failure && !run.failed_in_fixture && reaches(run.coverage, mutant) ? "killed" : "error";
}

std::string overall(const Outcomes& outcomes) {
  for (const char* outcome : {"killed", "timeout", "error", "survived"}) {
    if (std::ranges::any_of(outcomes, [&](const auto& entry) { return entry.second == outcome; })) return outcome;
  }
  return "not_reached";
}

void require_small_enough(const Workspace& workspace, std::size_t limit_mb) {
  std::uintmax_t bytes = 0;
  for (const auto& file : workspace.files())
    bytes += fs::is_symlink(workspace.root / file) ? 0 : fs::file_size(workspace.root / file);
  if (bytes > limit_mb * mebibyte) {
    throw Error(fmt::format("mutants need a copy of the project, whose {} MiB are over the limit of {}",
                            bytes / mebibyte, limit_mb),
                "raise --max-copy-mb");
  }
}

class Laboratory {
 public:
  Laboratory(const Services& services, const AuditOptions& options, Audit& audit)
      : tools_(services.tools), options_(options), audit_(audit), copy_(services.workspace) {
    copy_.slot = "mutants";
  }

  void run() {
    run_unchanged_copy();
    for (const auto& batch : batches()) {
      if (watch_.elapsed() > options_.check_timeout) break;
      examine(batch);
    }
  }

 private:
  std::vector<TestRun> run_tests(const std::vector<std::size_t>& tests, bool fail_fast, bool measured) {
    std::vector<TestJob> jobs;
    for (const std::size_t test : tests) {
      const TestSpec& spec = audit_.tests[test].spec;
      jobs.push_back({&spec, 1, measured ? limits_.at(test) : time_limit(copy_.config, spec)});
    }
    audit_.stats["mutant_test_runs"] += measured ? static_cast<double>(jobs.size()) : 0;
    return tools_.run(copy_, jobs, {.coverage = true, .fail_fast = fail_fast});
  }

  /// Shows that the copy is sound, and which lines each test executes when no other has run before it.
  void run_unchanged_copy() {
    std::vector<std::size_t> tests;
    for (std::size_t i = 0; i < audit_.tests.size(); ++i) {
      if (audit_.tests[i].first_run.verdict == Verdict::passed && audit_.tests[i].stability != "unstable")
        tests.push_back(i);
    }
    const std::vector<TestRun> runs = run_tests(tests, false, false);
    const std::set<std::string> test_files = audit_.test_files();
    LinesByFile covered;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const AuditedTest& test = audit_.tests[tests[i]];
      if (const Judgement judgement = judge_audited(test, runs[i], copy_.config.layout);
          judgement.verdict != Verdict::passed) {
        throw Error(fmt::format("no mutant was run, because {} does not pass alone in an unchanged copy: {}", test.name,
                                judgement.reason.describe()),
                    "make it independent of other tests and of the project's path, or audit without it");
      }
      limits_[tests[i]] = std::min(time_limit(copy_.config, test.spec), 5 + 10 * runs[i].seconds);
      for (const auto* executed : {&runs[i].coverage.lines, &runs[i].coverage.lines_at_start}) {
        for (const auto& [file, lines] : *executed) {
          if (audit_.scope.includes(file) && !test_files.contains(file))
            covered[file].insert(lines.begin(), lines.end());
        }
      }
    }
    std::vector<Undo> fixes;
    fixes.reserve(tests.size());
    for (const std::size_t test : tests) fixes.push_back(audit_.tests[test].spec.proof.undo);
    audit_.mutants = sample_mutants(copy_, tools_, covered, fixes, options_.mutations, options_.seed);
    for (auto& mutant : audit_.mutants) {
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (options_.run_all_tests || runs[i].coverage.opaque || reaches(runs[i].coverage, mutant))
          mutant.tests.push_back(tests[i]);
      }
    }
  }

  /// Mutants share a run only if no test is in two of them.
  std::vector<MutantBatch> batches() {
    std::vector<MutantBatch> all;
    for (auto& mutant : audit_.mutants) {
      const auto has_room = [&](const MutantBatch& batch) {
        return options_.caught_only && batch.size() < options_.batch_size &&
               std::ranges::all_of(batch, [&](const Mutant* other) {
                 return std::ranges::find_first_of(other->tests, mutant.tests) == other->tests.end();
               });
      };
      const auto batch = std::ranges::find_if(all, has_room);
      (batch == all.end() ? all.emplace_back() : *batch).push_back(&mutant);
    }
    return all;
  }

  void examine(const MutantBatch& batch) {
    show_progress(fmt::format("trying a mutant in {}:{}", batch.front()->file, batch.front()->line));
    plant(batch);
    const auto first = trial(batch);
    const auto second = first ? trial(batch) : std::nullopt;
    copy_.staged.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!first || !second) {
        examine({batch[i]});
        continue;
      }
      Mutant& mutant = *batch[i];
      mutant.outcome = overall((*first)[i]) == overall((*second)[i]) ? overall((*first)[i]) : "inconclusive";
      for (const auto& [test, outcome] : options_.caught_only ? Outcomes() : (*first)[i]) {
        mutant.by_test[test] = outcome == (*second)[i].at(test) ? outcome : "inconclusive";
      }
    }
  }

  void plant(MutantBatch batch) {
    std::ranges::sort(batch, std::greater(), &Mutant::offset);
    for (const Mutant* mutant : batch) {
      FileState& file = copy_.staged.try_emplace(mutant->file, copy_.state(mutant->file)).first->second;
      file.bytes.replace(mutant->offset, mutant->before.size(), mutant->after);
    }
  }

  /// Nothing if the mutants of a batch may have met: one broke the build, or led a test to another's line.
  std::optional<std::vector<Outcomes>> trial(const MutantBatch& batch) {
    if (batch.size() == 1) return std::vector{lone_trial(*batch.front())};
    std::vector<std::size_t> tests;
    for (const Mutant* mutant : batch) append(tests, mutant->tests);
    const std::vector<TestRun> runs = run_tests(tests, false, true);
    std::vector<Outcomes> outcomes;
    auto run = runs.begin();
    for (const Mutant* mutant : batch) {
      outcomes.emplace_back();
      for (const std::size_t test : mutant->tests) {
        const std::string& outcome = outcomes.back()[test] = outcome_of(*run, *mutant);
        const bool strayed = std::ranges::any_of(
            batch, [&](const Mutant* other) { return other != mutant && reaches(run->coverage, *other); });
        // A test that hung left no coverage to show where it went.
        if (strayed || outcome == "error" || outcome == "timeout") return std::nullopt;
        ++run;
      }
    }
    return outcomes;
  }

  /// When only the catch matters, it stops at the first kill. A failure that is no kill decides nothing.
  Outcomes lone_trial(const Mutant& mutant) {
    Outcomes outcomes;
    for (std::vector<std::size_t> open = mutant.tests; !open.empty() && overall(outcomes) != "killed";) {
      const std::vector<TestRun> runs = run_tests(open, options_.caught_only, true);
      std::vector<std::size_t> skipped;
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (options_.caught_only && runs[i].reason.cause == Cause::cut_short) {
          skipped.push_back(open[i]);
        } else {
          outcomes[open[i]] = outcome_of(runs[i], mutant);
        }
      }
      audit_.stats["mutant_test_runs"] -= static_cast<double>(skipped.size());
      open = skipped.size() < open.size() ? skipped : std::vector<std::size_t>();
    }
    return outcomes;
  }

  Toolbox& tools_;
  const AuditOptions& options_;
  Audit& audit_;

  Workspace copy_;
  std::map<std::size_t, Seconds> limits_;  ///< For each test, from how long it took in the unchanged copy.
  Stopwatch watch_;
};

void count_encounters(Audit& audit) {
  for (const auto& mutant : audit.mutants) {
    for (const auto& [test, outcome] : mutant.by_test) {
      if (outcome == "killed" || outcome == "survived") ++audit.tests[test].mutants_met;
      if (outcome == "killed") ++audit.tests[test].mutants_noticed;
    }
  }
  for (const auto& test : audit.tests) {
    if (test.is_regression && test.mutants_met > 0 && test.mutants_noticed == 0)
      audit.noticed_no_mutant.push_back(test.name);
  }
}

}  // namespace

void check_fault_detection(const Services& services, const AuditOptions& options, Audit& audit) {
  require_small_enough(services.workspace, options.max_copy_mb);
  Laboratory(services, options, audit).run();
  count_encounters(audit);
  if (const auto left = std::ranges::count(audit.mutants, "unchecked", &Mutant::outcome); left > 0) {
    audit.report.notes.push_back(count_of(left, "mutant") + " left unchecked; raise --check-timeout");
  }
  if (audit.mutants.size() < options.mutations)
    audit.report.notes.push_back("the covered lines allow only " + count_of(audit.mutants.size(), "mutant"));
}

}  // namespace pawl
