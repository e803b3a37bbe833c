#include "targets/python/pytest_run.hpp"

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "store/mirror.hpp"
#include "targets/python/adapter.hpp"
#include "targets/python/pytest_receipt.hpp"

namespace pawl {
namespace {

using Batch = std::vector<std::size_t>;
using Outcome = TestRun::Outcome;

constexpr Seconds start_limit = 120;

/// What the plugin wrote during one pytest process.
struct Transcript {
  std::vector<std::vector<Json>> cases;
  std::vector<std::size_t> collected;
  std::vector<Coverage> coverage;
  Coverage at_start;
  std::map<std::string, std::string> uncollected;
  std::string collecting;
  std::optional<std::size_t> running;
  std::string error;
  bool timed_out = false;
  bool stopped = false;
  bool done = false;

  Transcript(const std::string& text, std::size_t tests) : cases(tests), coverage(tests) {
    for (const auto& line : split_lines(text)) {
      if (line.starts_with("Timeout (")) timed_out = true;
      if (Json event = Json::parse(line, nullptr, false); event.is_object() && !event.empty()) note(std::move(event));
    }
  }

 private:
  void note(Json event) {
    const std::string name = event.begin().key();
    if (name == "collecting") collecting = event.front();
    if (name == "uncollected") uncollected[collecting] = event.front();
    if (name == "collected") collected = event.front().get<std::vector<std::size_t>>();
    if (name == "running") running = event.front().get<std::size_t>();
    if (name == "error") error = Error(event.front(), event.at("hint")).describe();
    if (name == "stopped") stopped = true;
    if (name == "done") done = true;
    if (name == "context") {
      const Strings context = split(event.front().get<std::string>(), "|");
      add_python_arcs(event.at("arcs"), context.back(),
                      context.size() == 2 ? coverage.at(std::stoul(context[0])) : at_start);
    }
    if (name == "case") {
      running.reset();
      const std::size_t number = event.front();
      cases.at(number).push_back(std::move(event));
    }
  }
};

class PytestRunner {
 public:
  PytestRunner(const Workspace& workspace, const std::vector<TestJob>& jobs, const RunOptions& options,
               std::vector<TestRun>& runs)
      : workspace_(workspace), jobs_(jobs), options_(options), runs_(runs), adapter_(workspace), view_(workspace) {
    for (const auto& job : jobs) {
      const std::string& name = job.regression->target;
      if (!targets_.contains(name)) targets_[name] = workspace.target_of("python", name).value_or(TargetConfig());
    }
  }

  void run() {
    const std::vector<Batch> batches = split_jobs();
    parallel_for(batches.size(), workspace_.threads, [&](std::size_t i) {
      show_progress(fmt::format("running {} with pytest", count_of(jobs_.size(), "job")));
      run_batch(batches[i]);
      // A cache that an earlier test filled can keep a test from entering its target.
      for (const std::size_t job : batches[i]) {
        if (runs_[job].outcome == Outcome::redirected && batches[i].size() > 1 && !together()) run_batch({job});
      }
    });
  }

 private:
  [[nodiscard]] bool together() const { return options_.isolation == RunOptions::Isolation::one_process; }
  [[nodiscard]] const TargetConfig& target_of(std::size_t job) const {
    return targets_.at(jobs_[job].regression->target);
  }

  /// A process has one hash seed, import path and memory limit. Beyond that, jobs are split only to use the cores.
  [[nodiscard]] std::vector<Batch> split_jobs() const {
    std::vector<Batch> groups;
    std::map<std::tuple<int, Strings, std::size_t>, std::size_t> positions;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const auto [entry, is_new] =
          positions.try_emplace({jobs_[i].seed, target_of(i).path, target_of(i).memory_mb}, groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(i);
    }
    std::vector<Batch> batches;
    for (const auto& group : groups) {
      std::size_t parts =
          together() ? 1 : std::min(group.size(), (workspace_.threads + groups.size() - 1) / groups.size());
      if (options_.isolation == RunOptions::Isolation::fresh) parts = group.size();
      const std::size_t first = batches.size();
      batches.resize(first + parts);
      for (std::size_t i = 0; i < group.size(); ++i) batches[first + i * parts / group.size()].push_back(group[i]);
    }
    return batches;
  }

  Command command_for(const Batch& batch, const fs::path& results) {
    Json tests = Json::array();
    Strings paths;
    std::set<std::string> packages;
    std::set<std::string> targets;
    Seconds total = 2 * start_limit;
    for (const std::size_t job : batch) {
      const Manifest& regression = *jobs_[job].regression;
      Json entries = Json::array();
      for (const auto& site : regression.receipt.entries) entries.push_back(Json::array({site.file, site.function}));
      Strings files = keys_of(regression.binding.files);
      files.push_back(regression.test.file);
      tests.push_back({{"file", regression.test.file},
                       {"name", regression.test.name},
                       {"files", files},
                       {"entries", entries},
                       {"limit", jobs_[job].limit},
                       {"observe", options_.observe}});
      total += jobs_[job].limit * regression.receipt.cases;
      if (!targets.insert(regression.target).second) continue;
      if (!regression.adopted()) packages.insert(split(target_of(job).module, ".").front());
      for (const auto& path : import_paths(workspace_, target_of(job))) {
        if (!is_in(path, paths)) paths.push_back(path);
      }
    }
    if (!is_in(".", paths)) paths.emplace_back(".");
    Command command = adapter_.command("pytest",
                                       {{"tests", tests},
                                        {"paths", paths},
                                        {"packages", packages},
                                        {"results", results},
                                        {"start_limit", start_limit},
                                        {"coverage", options_.coverage},
                                        {"fail_fast", options_.fail_fast},
                                        {"fork", options_.isolation == RunOptions::Isolation::forked}},
                                       view_.root(), jobs_[batch.front()].seed);
    command.limit = total;
    command.memory_mb = target_of(batch.front()).memory_mb;
    return command;
  }

  void run_batch(Batch batch) {
    while (!batch.empty() && !stop_) {
      const fs::path results = adapter_.scratch_file();
      Completed done;
      try {
        done = pawl::run(command_for(batch, results));
      } catch (const Interrupted&) {
        settle_finished(batch, Transcript(try_read_file(results).value_or(""), batch.size()));
        throw;
      }
      batch = settle(batch, Transcript(try_read_file(results).value_or(""), batch.size()), done);
    }
  }

  /// Judges the jobs whose cases all ended, and returns the others.
  Batch settle_finished(const Batch& batch, const Transcript& transcript) {
    Batch unfinished;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const bool failed =
          std::ranges::any_of(transcript.cases[i], [](const Json& one) { return one.contains("failure"); });
      if (!failed && (transcript.collected.empty() || transcript.cases[i].size() < transcript.collected.at(i))) {
        unfinished.push_back(batch[i]);
        continue;
      }
      const Manifest& regression = *jobs_[batch[i]].regression;
      TestRun& result = runs_[batch[i]] =
          read_pytest_cases(regression, transcript.cases[i], target_of(batch[i]).skip_frames);
      if (const auto problem = transcript.uncollected.find(regression.test.file);
          problem != transcript.uncollected.end()) {
        result.reason = "pytest could not collect its file:\n" + portable(last_lines(problem->second, 6));
      }
      if (options_.fail_fast && result.failure) stop_ = true;
      if (!options_.coverage) continue;
      const bool opaque = result.coverage.opaque;
      result.coverage = transcript.coverage[i];
      result.coverage.opaque = opaque || (!transcript.done && options_.isolation != RunOptions::Isolation::forked);
      result.coverage.lines_at_start = transcript.at_start.lines;
      for (const char* phase : {"setup", "call", "teardown"}) result.coverage.arcs.try_emplace(phase);
    }
    return unfinished;
  }

  /// Returns the jobs that need another process.
  Batch settle(const Batch& batch, const Transcript& transcript, const Completed& done) {
    Batch unfinished = settle_finished(batch, transcript);
    if (transcript.stopped) return {};
    const Termination end = transcript.timed_out ? Termination{Termination::Kind::timed_out} : done.end;
    if (transcript.running) {
      blame(batch.at(*transcript.running), end);
      std::erase(unfinished, batch.at(*transcript.running));
      return unfinished;
    }
    const std::string how = transcript.done ? "pytest stopped" : "pytest ended with " + end.describe();
    const std::string output = portable(last_lines(done.out + done.err, 8));
    if (unfinished.empty() && (!transcript.done || !end.clean()))
      return distrust(batch, how + " after the test, so its pass does not count\n" + output);

    // A file that takes pytest down while it is imported must not cost the others their verdicts.
    Batch others = unfinished;
    if (!transcript.collecting.empty() && transcript.collected.empty()) {
      std::erase_if(others, [&](std::size_t job) { return jobs_[job].regression->test.file == transcript.collecting; });
    }
    if (others.size() == unfinished.size()) others.clear();
    for (const std::size_t job : unfinished) {
      if (!is_in(job, others))
        runs_[job].reason =
            transcript.error.empty() ? fmt::format("{} before it ran the test\n{}", how, output) : transcript.error;
    }
    return others;
  }

  /// The process did not exit cleanly. Halving the batch finds the tests that are to blame.
  Batch distrust(const Batch& batch, const std::string& reason) {
    for (const std::size_t job : batch) {
      if (runs_[job].outcome == Outcome::passed) runs_[job] = {.reason = reason};
    }
    if (batch.size() == 1 || together()) return {};
    const auto middle = batch.begin() + static_cast<std::ptrdiff_t>(batch.size() / 2);
    run_batch({batch.begin(), middle});
    return {middle, batch.end()};
  }

  void blame(std::size_t job, const Termination& end) {
    const Manifest& regression = *jobs_[job].regression;
    const Signature failure = sign_death(end, regression.call);
    if (failure.kind == "exit" && !regression.signature.kind.empty() && !regression.is_bug(failure)) {
      runs_[job] = {.reason = fmt::format("the process ended with {} before the test had", end.describe())};
      return;
    }
    runs_[job] = {failure.kind == "timeout" ? Outcome::timed_out : Outcome::failed, "", failure};
    if (options_.fail_fast) stop_ = true;
  }

  [[nodiscard]] std::string portable(const std::string& text) const {
    return replace_all(text, view_.root().string() + "/", "");
  }

  const Workspace& workspace_;
  const std::vector<TestJob>& jobs_;
  const RunOptions& options_;
  std::vector<TestRun>& runs_;
  Adapter adapter_;
  StagedView view_;
  std::map<std::string, TargetConfig> targets_;
  std::atomic<bool> stop_{false};
};

}  // namespace

void run_pytest_jobs(const Workspace& workspace, const std::vector<TestJob>& jobs, const RunOptions& options,
                     std::vector<TestRun>& runs) {
  PytestRunner(workspace, jobs, options, runs).run();
}

}  // namespace pawl
