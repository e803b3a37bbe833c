#include "frameworks/native/native_framework.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "build/build.hpp"
#include "build/builder.hpp"
#include "build/harness.hpp"
#include "build/toolchain.hpp"
#include "frameworks/native/receipt.hpp"
#include "frameworks/native/served_tests.hpp"
#include "frameworks/native/test_tools.hpp"
#include "store/manifest_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

ProgramSpec::Role role_for(const TestSpec& regression) {
  if (!regression.adopted()) return regression.framework.empty() ? ProgramSpec::Role::tests : ProgramSpec::Role::probe;
  if (regression.framework == "registered") return ProgramSpec::Role::suite;
  return regression.framework.empty()      ? ProgramSpec::Role::adopted
         : regression.framework == "catch" ? ProgramSpec::Role::served
                                           : ProgramSpec::Role::program;
}

/// A sanitizer that a test does not pass today, as its receipt notes it.
struct LeftOff {
  const char* sanitizer;  ///< "" for all.
  const char* note;
  const char* sign;  ///< In the output.
};
constexpr std::array<LeftOff, 3> left_off{{{"undefined", "a build without UBSan", "runtime error: "},
                                           {"leak", "no check for leaks", "LeakSanitizer"},
                                           {"", "a build without sanitizers", "Sanitizer"}}};

Strings notes_on_sanitizers(const TestSpec& regression) {
  return where(regression.receipt.allowed,
               [](const std::string& note) { return std::ranges::count(left_off, note, &LeftOff::note) > 0; });
}

Strings sanitizers_for(const TestSpec& regression, Strings sanitizers) {
  for (const LeftOff& one : left_off) {
    if (!is_in(one.note, regression.receipt.allowed)) continue;
    std::erase_if(sanitizers, [&](const std::string& name) { return *one.sanitizer == '\0' || name == one.sanitizer; });
  }
  return sanitizers;
}

/// The jobs that one program runs.
struct Batch {
  ProgramSpec spec;
  Positions jobs;
};

class NativeRunner {
 public:
  NativeRunner(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
               std::vector<RunFacts>& facts)
      : tree_(tree), jobs_(jobs), options_(options), facts_(facts) {}

  void run() {
    const std::vector<Batch> batches = split_jobs();
    std::vector<ProgramSpec> specs;
    specs.reserve(batches.size());
    for (const auto& one : batches) specs.push_back(one.spec);
    NativeBuild build(tree_);
    const std::vector<Program> programs = build.build(specs);
    build.start_tests();
    for (std::size_t i = 0; i < batches.size() && !stop_; ++i) {
      if (programs[i].problem.empty()) {
        programs[i].role >= ProgramSpec::Role::program ? run_whole(batches[i], programs[i])
                                                       : run_served(batches[i], programs[i]);
        continue;
      }
      for (const std::size_t job : batches[i].jobs)
        facts_[job].obstacle = Reason(programs[i].problem, programs[i].hint, Cause::does_not_load);
    }
  }

 private:
  [[nodiscard]] std::vector<Batch> split_jobs() const {
    std::vector<Batch> batches;
    const auto program_of = [&](const TestJob& job) {
      const TestSpec& regression = *job.regression;
      if (role_for(regression) == ProgramSpec::Role::suite) {
        const Strings build{project_around(tree_, regression.test.file, "CMakeLists.txt").value_or(""),
                            project_around(tree_, regression.test.file, "meson.build").value_or(""),
                            join(regression.receipt.allowed, "")};
        return std::tuple(ProgramSpec::Role::suite, join(build, "\n"), DetectorNeeds());
      }
      return std::tuple(
          role_for(regression),
          regression.adopted() ? regression.test.file + join(notes_on_sanitizers(regression), "") : regression.target,
          beyond_the_usual(detector_needs(regression)));
    };
    for (const auto& [program, positions] : group_by(jobs_, program_of)) {
      const TestSpec& first = *jobs_[positions.front()].regression;
      std::set<std::string> files;
      for (const std::size_t job : positions) files.insert(jobs_[job].regression->test.file);
      batches.push_back({{role_for(first),
                          first.adopted() ? tree_.config.settings_of(first)
                                          : with_harness_options(tree_, tree_.config.target(first.target)),
                          {files.begin(), files.end()},
                          std::get<DetectorNeeds>(program)},
                         positions});
      Strings& sanitizers = batches.back().spec.target.sanitizers;
      sanitizers = sanitizers_for(first, sanitizers);
    }
    return batches;
  }

  void run_whole(const Batch& batch, const Program& program) {
    SourceFrames frames(tree_, program.root);
    const Settle settle = [&](std::size_t i, const ToolRun& run) {
      facts_[i] = read_tool_run(run, jobs_[i].regression->test, 0, frames);
      note(program, *jobs_[i].regression, facts_[i]);
    };
    const auto checks_leaks = [&](std::size_t i) {
      return batch.spec.target.checks_leaks() || jobs_[i].regression->signature.type == "memory-leak";
    };
    try {
      for (const auto& [leaks, members] : group_by(batch.jobs, checks_leaks))
        run_company(test_tool_driver(program, leaks), jobs_, pick(batch.jobs, members), settle);
    } catch (const Error& error) {
      for (const std::size_t i : batch.jobs) facts_[i].obstacle = Reason(error, Cause::does_not_load);
    }
  }

  void note(const Program& program, const TestSpec& regression, RunFacts& facts) {
    append(facts.seen.allowed, notes_on_sanitizers(regression));
    facts.loaded.insert(program.own_inputs.begin(), program.own_inputs.end());
    if (options_.fail_fast && facts.failure) stop_ = true;
  }

  void run_served(const Batch& batch, const Program& program) {
    Symbolizer& symbols = symbols_.try_emplace(program.folder, program).first->second;
    ServedTests server(program, batch.spec.target, symbols.sources());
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
      ForkedRun run;
      try {
        run = server.run(job, in_order);
        facts = receipts.read(*job.regression, run, options_.observe);
        if (facts.failure) facts.output = run.process.out + run.process.err;
      } catch (const Error& error) {
        facts.obstacle = Reason(error);
      }
      note(program, *job.regression, facts);
      if (!options_.coverage) return;
      facts.coverage.lines_at_start = at_start.lines;
      for (const auto& block : run.blocks) symbols.add_block(block, facts.coverage);
    });
  }

  const Workspace& tree_;
  const std::vector<TestJob>& jobs_;
  const RunOptions& options_;
  std::vector<RunFacts>& facts_;
  std::map<fs::path, Symbolizer> symbols_;
  std::atomic<bool> stop_{false};
};

class NativeFramework : public Framework {
 public:
  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) override {
    NativeRunner(tree, jobs, options, facts).run();
  }

  [[nodiscard]] std::vector<TestSpec> suites(const Workspace& tree, const std::string& file) const override {
    if (!project_around(tree, file, "CMakeLists.txt") && !project_around(tree, file, "meson.build")) return {};
    return {{.kind = "native", .framework = "registered", .test = {file, all_registered}}};
  }

  [[nodiscard]] std::string leave_off_sanitizer(const Config& config, TestSpec& test,
                                                const TestRun& today) const override {
    const Strings in_use = sanitizers_for(test, config.adopted.sanitizers);
    if (in_use.empty() || !test.adopted() || today.ended_green()) return "";
    for (const LeftOff& one : left_off) {
      // A script may hide the report, and a suite may not even build with sanitizers.
      const bool is_last_chance = *one.sanitizer == '\0' && role_for(test) == ProgramSpec::Role::suite;
      if (is_in(one.note, test.receipt.allowed) || (!contains(today.output, one.sign) && !is_last_chance)) continue;
      return test.receipt.allowed.emplace_back(one.note);
    }
    return "";
  }

  [[nodiscard]] bool is_build_file(const Workspace& tree, const TestSpec& regression,
                                   const std::string& file) const override {
    if (is_regression_file(tree.config, file)) return false;
    const auto target = tree.config.targets.find(regression.target);
    const Strings& build = (target == tree.config.targets.end() ? tree.config.adopted : target->second).build;
    if (!build.empty()) return is_build_script(file) || runs_script(build, file);
    return is_cmake_file(file) || (regression.adopted() && fs::path(file).filename().native().starts_with("meson"));
  }
};

}  // namespace

std::unique_ptr<Framework> make_native_framework() { return std::make_unique<NativeFramework>(); }

}  // namespace pawl
