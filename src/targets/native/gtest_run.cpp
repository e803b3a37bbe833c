#include "targets/native/gtest_run.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "targets/native/receipt.hpp"
#include "targets/native/toolchain.hpp"

namespace pawl {
namespace {

ForkRequest request_for(const TestJob& job) {
  const Manifest& regression = *job.regression;
  const Strings name = split(regression.test.name, ".");
  const std::string& detector = regression.receipt.detector;
  return {.argument = fmt::format("--gtest_filter={0}.{1}:{0}.{1}/*:*/{0}.{1}/*:{0}/*.{1}:*/{0}/*.{1}", name.front(),
                                  name.back()),
          .record_blocks = true,
          .seed = job.seed,
          .detector = detector.empty() && regression.adopted() ? "expectation" : detector,
          .test = regression.test.name};
}

/// The jobs that one program runs.
struct Batch {
  ProgramSpec spec;
  Positions jobs;
};

class GtestRunner {
 public:
  GtestRunner(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
              std::vector<RunFacts>& facts)
      : tree_(tree), jobs_(jobs), options_(options), facts_(facts) {}

  void run() {
    const std::vector<Batch> batches = split_jobs();
    std::vector<ProgramSpec> specs;
    specs.reserve(batches.size());
    for (const auto& one : batches) specs.push_back(one.spec);
    NativeBuild build(tree_);
    const std::vector<Program> programs = build.build(specs);
    Symbolizer symbols(build);
    for (std::size_t i = 0; i < batches.size() && !stop_; ++i) {
      if (programs[i].problem.empty()) {
        run_batch(batches[i], programs[i], symbols);
        continue;
      }
      for (const std::size_t job : batches[i].jobs)
        facts_[job].obstacle = Reason(programs[i].problem, programs[i].hint, Cause::does_not_load);
    }
  }

 private:
  [[nodiscard]] std::vector<Batch> split_jobs() const {
    std::vector<Batch> batches;
    const auto program_of = [](const TestJob& job) {
      const Manifest& regression = *job.regression;
      return std::pair(regression.adopted() ? "/" + regression.test.file : regression.target,
                       beyond_the_usual(detector_needs(regression)));
    };
    for (const auto& [program, positions] : group_by(jobs_, program_of)) {
      const Manifest& first = *jobs_[positions.front()].regression;
      std::set<std::string> files;
      for (const std::size_t job : positions) files.insert(jobs_[job].regression->test.file);
      batches.push_back({{first.adopted() ? ProgramSpec::Role::adopted : ProgramSpec::Role::tests,
                          first.adopted() ? tree_.config.adopted : tree_.config.target(first.target),
                          {files.begin(), files.end()},
                          program.second},
                         positions});
    }
    return batches;
  }

  void run_batch(const Batch& batch, const Program& program, Symbolizer& symbols) {
    ForkServer server(program, batch.spec.target.memory_mb);
    const ForkedRun start = server.start();
    if (!start.served) {
      for (const std::size_t job : batch.jobs) {
        facts_[job].obstacle = fmt::format("the test program ended with {} before main()\n{}",
                                           start.process.end.describe(), last_lines(start.process.err, 5));
      }
      return;
    }
    Coverage at_start;
    for (const auto& block : options_.coverage ? start.blocks : std::vector<Address>())
      symbols.add_block(block, at_start);
    NativeReceipts receipts(program, batch.spec.target, tree_.config.layout, symbols);
    const bool in_order = options_.isolation == RunOptions::Isolation::one_process;
    parallel_for(batch.jobs.size(), in_order ? 1 : tree_.threads, [&](std::size_t position) {
      if (stop_) return;
      show_progress(fmt::format("native job {} of {}", position + 1, batch.jobs.size()));
      const TestJob& job = jobs_[batch.jobs[position]];
      RunFacts& facts = facts_[batch.jobs[position]];
      const ForkedRun run = server.run(request_for(job), job.limit);
      try {
        facts = receipts.read(*job.regression, run, options_.observe);
      } catch (const Error& error) {
        facts.obstacle = Reason(error);
      }
      for (const auto& file : program.own_inputs) facts.loaded[file] = "";
      if (options_.fail_fast && facts.failure) stop_ = true;
      if (!options_.coverage) return;
      facts.coverage.lines_at_start = at_start.lines;
      for (const auto& block : run.blocks) symbols.add_block(block, facts.coverage);
    });
  }

  const Workspace& tree_;
  const std::vector<TestJob>& jobs_;
  const RunOptions& options_;
  std::vector<RunFacts>& facts_;
  std::atomic<bool> stop_{false};
};

}  // namespace

void run_gtest_jobs(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                    std::vector<RunFacts>& facts) {
  GtestRunner(tree, jobs, options, facts).run();
}

}  // namespace pawl
