#include "audit/stability.hpp"

#include <fmt/format.h>

#include "audit/collection.hpp"
#include "base/random.hpp"

namespace pawl {
namespace {

using Positions = std::vector<std::size_t>;

/// Whole overlaps first: checking part of one vouches for nothing.
Positions choose_candidates(const Audit& audit, std::size_t most) {
  std::set<std::size_t> chosen;
  for (const bool whole_only : {true, false}) {
    for (const auto& overlap : audit.overlaps) {
      Positions missing = overlap.tests();
      std::erase_if(missing, [&](std::size_t test) { return chosen.contains(test); });
      if (whole_only && chosen.size() + missing.size() > most) continue;
      missing.resize(std::min(missing.size(), most - chosen.size()));
      chosen.insert(missing.begin(), missing.end());
    }
  }
  return {chosen.begin(), chosen.end()};
}

class StabilityCheck {
 public:
  StabilityCheck(const Services& services, const AuditOptions& options, Audit& audit)
      : tools_(services.tools),
        workspace_(services.workspace),
        options_(options),
        audit_(audit),
        test_files_(audit.test_files()) {}

  void run(const Positions& candidates) {
    for (int round = 0; round < options_.stability_runs; ++round) {
      const std::size_t chunk = 4 * static_cast<std::size_t>(workspace_.threads);
      for (std::size_t first = 0; first < candidates.size(); first += chunk) {
        const auto begin = candidates.begin() + static_cast<std::ptrdiff_t>(first);
        pass({begin, begin + static_cast<std::ptrdiff_t>(std::min(chunk, candidates.size() - first))},
             RunOptions::Isolation::fresh, "alone");
      }
      Positions shuffled = candidates;
      shuffle_with_seed(shuffled, options_.seed + round);
      pass(candidates, RunOptions::Isolation::one_process, "in the original order");
      pass({candidates.rbegin(), candidates.rend()}, RunOptions::Isolation::one_process, "in reversed order");
      pass(shuffled, RunOptions::Isolation::one_process, "in shuffled order");
    }
    for (const auto& [position, runs] : agreeing_) {
      AuditedTest& test = audit_.tests[position];
      if (test.stability != "unchecked") continue;
      const bool complete = runs == 4 * options_.stability_runs;
      test.stability = complete ? "stable" : "inconclusive";
      test.stability_detail = complete ? "in " + count_of(runs, "checked run") : "--check-timeout ended the check";
    }
  }

 private:
  void pass(const Positions& positions, RunOptions::Isolation isolation, const std::string& how) {
    const Seconds left = options_.check_timeout - watch_.elapsed();
    if (left <= 0 || positions.empty()) return;
    std::vector<TestJob> jobs;
    for (const std::size_t position : positions) {
      const TestSpec& spec = audit_.tests[position].spec;
      jobs.push_back({&spec, 1, std::min(time_limit(workspace_.config, spec), left)});
    }
    const std::vector<TestRun> runs = tools_.run(workspace_, jobs, {.isolation = isolation, .coverage = true});
    for (std::size_t i = 0; i < runs.size(); ++i) compare(positions[i], runs[i], how);
  }

  void compare(std::size_t position, const TestRun& run, const std::string& how) {
    AuditedTest& test = audit_.tests[position];
    if (test.stability == "unstable") return;
    const Judgement judgement = judge_audited(test, run, workspace_.config.layout);
    const std::set<Arc> arcs = audit_.in_scope(run.coverage, test_files_).value_or(std::set<Arc>());
    const bool same_arcs =
        std::ranges::equal(arcs, test.arcs, {}, {}, [&](std::uint32_t arc) -> const Arc& { return audit_.arcs[arc]; });
    if (judgement.verdict == Verdict::passed && same_arcs) {
      ++agreeing_[position];
      return;
    }
    // A crash of a neighbour loses the coverage of a whole process.
    const bool no_evidence = judgement.verdict == Verdict::timed_out ||
                             (judgement.verdict == Verdict::not_run && run.absence.empty()) ||
                             (judgement.verdict == Verdict::passed && arcs.empty() && run.coverage.opaque);
    test.stability = no_evidence ? "inconclusive" : "unstable";
    test.stability_detail = fmt::format(
        "{}: {}", how, judgement.verdict == Verdict::passed ? "it executed other arcs" : judgement.reason.describe());
  }

  Toolbox& tools_;
  const Workspace& workspace_;
  const AuditOptions& options_;
  Audit& audit_;
  std::set<std::string> test_files_;
  Stopwatch watch_;
  std::map<std::size_t, int> agreeing_;
};

}  // namespace

void check_stability(const Services& services, const AuditOptions& options, Audit& audit) {
  StabilityCheck(services, options, audit).run(choose_candidates(audit, options.max_candidates));
  const Positions all = choose_candidates(audit, audit.tests.size());
  const auto unchecked =
      std::ranges::count_if(all, [&](std::size_t test) { return audit.tests[test].stability == "unchecked"; });
  if (unchecked > 0) {
    audit.report.notes.push_back(
        fmt::format("the stability of {} of {} was left unchecked; raise --max-candidates or --check-timeout",
                    unchecked, count_of(all.size(), "candidate")));
  }
}

}  // namespace pawl
