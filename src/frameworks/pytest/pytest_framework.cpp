#include "frameworks/pytest/pytest_framework.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "frameworks/batch.hpp"
#include "frameworks/judge.hpp"
#include "frameworks/pytest/built_files.hpp"
#include "frameworks/pytest/pytest_receipt.hpp"
#include "frameworks/pytest/transcript.hpp"
#include "python/exceptions.hpp"
#include "tree/copy.hpp"

namespace pawl {
namespace {

using Isolation = RunOptions::Isolation;

constexpr Seconds start_limit = 120;

class PytestRunner {
 public:
  PytestRunner(const Workspace& tree, PythonRuntime& python, const std::vector<TestJob>& jobs,
               const RunOptions& options, std::vector<RunFacts>& facts)
      : tree_(tree), python_(python), jobs_(jobs), options_(options), facts_(facts), sources_(tree, Ignored::keep) {
    for (const auto& job : jobs) {
      if (!targets_.contains(settings_key(job))) targets_[settings_key(job)] = tree.config.settings_of(*job.regression);
    }
  }

  /// Returns whether the tests have to run again, since they may have missed a build.
  bool run(BuiltFiles& built_files) {
    const bool has_stale_files = built_files.refresh(tree_, sources_);
    const std::vector<Positions> sessions = split_jobs();
    parallel_for(sessions.size(), tree_.threads, [&](std::size_t i) {
      show_progress(fmt::format("running {} with pytest", count_of(jobs_.size(), "job")));
      run_sessions(sessions[i]);
      // A cache that an earlier test filled can keep a test from entering its target.
      for (const std::size_t job : options_.isolation == Isolation::shared ? sessions[i] : Positions()) {
        if (!facts_[job].bypass.empty() && !facts_[job].failure && sessions[i].size() > 1) run_sessions({job});
      }
    });
    if (uses_programs_) built_files.note_use();
    return (uses_programs_ && has_stale_files) || std::ranges::any_of(facts_, [&](const RunFacts& one) {
             return one.passed == 0 &&
                    built_files.note_failure(tree_, one.output + one.obstacle.value_or(one.absence).text);
           });
  }

 private:
  [[nodiscard]] bool is_by_package() const { return options_.isolation == Isolation::by_package; }
  static std::string settings_key(const TestJob& job) {
    return job.regression->target + " " + job.regression->signature.type;
  }
  [[nodiscard]] const TargetConfig& target_of(const TestJob& job) const { return targets_.at(settings_key(job)); }

  /// A session has one hash seed, import path and memory limit. For a verdict it has the tests of one folder, as a Go
  /// package has, so that who meets whom does not depend on the number of cores.
  [[nodiscard]] std::vector<Positions> split_jobs() const {
    constexpr std::size_t large_folder = 250;
    const auto groups = group_by(jobs_, [&](const TestJob& job) {
      const TestRef& test = job.regression->test;
      // What an earlier test left in a cache would be missing from the coverage.
      const bool is_apart = options_.coverage || (job.is_alone && job.regression->adopted());
      const std::string company = !is_by_package() ? ""
                                  : is_apart       ? test.label()
                                                   : fs::path(test.file).parent_path().native();
      return std::tuple(job.seed, is_by_package() ? import_paths(tree_, target_of(job)) : target_of(job).path,
                        target_of(job).memory_mb, company);
    });
    std::vector<Positions> sessions;
    for (auto [key, group] : groups) {
      const auto file_of = [&](std::size_t job) { return jobs_[job].regression->test.file; };
      if (is_by_package()) std::ranges::stable_sort(group, {}, file_of);
      const std::size_t size = is_by_package()                           ? large_folder
                               : options_.isolation == Isolation::fresh  ? 1
                               : options_.isolation == Isolation::shared ? (jobs_.size() - 1) / tree_.threads + 1
                                                                         : group.size();
      sessions.emplace_back();
      for (const std::size_t job : group) {
        if (sessions.back().size() >= size && (!is_by_package() || file_of(job) != file_of(sessions.back().back())))
          sessions.emplace_back();
        sessions.back().push_back(job);
      }
    }
    return sessions;
  }

  [[nodiscard]] Json request_for(const Positions& session, const fs::path& results) const {
    Json tests = Json::array();
    Strings paths;
    std::set<std::string> packages;
    std::set<std::string> targets;
    for (const std::size_t job : session) {
      const TestSpec& regression = *jobs_[job].regression;
      Json entries = Json::array();
      for (const auto& site : regression.receipt.entries) entries.push_back(Json::array({site.file, site.function}));
      Strings files = keys_of(regression.binding.files);
      files.push_back(regression.test.file);
      tests.push_back({{"file", regression.test.file},
                       {"name", regression.test.name},
                       {"files", files},
                       {"entries", entries},
                       {"limit", jobs_[job].limit},
                       {"busy_limit", jobs_[job].busy_limit},
                       {"observe", options_.observe},
                       {"needs_receipt", jobs_[job].needs_receipt},
                       {"adopted", regression.adopted()},
                       {"generated", is_pawls_own(regression)}});
      if (!targets.insert(regression.target).second) continue;
      if (!regression.adopted()) packages.insert(split(target_of(jobs_[job]).module, ".").front());
      for (const auto& path : import_paths(tree_, target_of(jobs_[job]))) {
        if (!is_in(path, paths)) paths.push_back(path);
      }
    }
    Json request = PythonRuntime::tree_settings(tree_, sources_.root(), paths);
    request.update({{"tests", tests},
                    {"packages", packages},
                    {"results", results},
                    {"start_limit", start_limit},
                    {"coverage", options_.coverage},
                    {"fail_fast", options_.fail_fast},
                    {"goes_on_after_failure", tree_.is_trial},
                    {"selects_tests", options_.choice != Choice::tests},
                    {"selects_files", options_.choice == Choice::folders},
                    {"keeps_order", !is_by_package()}});
    return request;
  }

  /// Whether the file holds nothing that a person wrote, so that importing it cannot steer another test.
  [[nodiscard]] bool is_pawls_own(const TestSpec& regression) const {
    if (!regression.is_as_generated()) return false;
    const auto recorded = regression.binding.files.find(regression.test.file);
    const std::string hash = sha256(tree_.read(regression.test.file).value_or(""));
    return regression.rendered.empty() ? recorded != regression.binding.files.end() && recorded->second == hash
                                       : regression.rendered == hash;
  }

  void run_sessions(const Positions& jobs) {
    run_batch(jobs, [&](const Positions& session) { return stop_ ? Ending() : run_session(session); });
  }

  Ending run_session(const Positions& session) {
    constexpr Seconds forever = 1e7;  // The worker keeps the time, test by test.
    const fs::path results = python_.scratch_file();
    const auto read_transcript = [&] {
      Strings files;
      for (const std::size_t job : session) files.push_back(jobs_[job].regression->test.file);
      Transcript transcript(try_read_file(results).value_or(""), files);
      fs::remove(results);
      return transcript;
    };
    const TestJob& first = jobs_[session.front()];
    WorkerPool::Answer answer;
    try {
      answer = python_.pytest_workers(first.seed, target_of(first).memory_mb)
                   .ask(compact_json(request_for(session, results)), forever, WorkerPool::Leftovers::end);
    } catch (const Interrupted&) {
      settle(session, read_transcript());
      throw;
    }
    return conclude(session, read_transcript(), answer);
  }

  Ending conclude(const Positions& session, Transcript transcript, const WorkerPool::Answer& answer) {
    Termination end =
        answer.line ? Termination::from_wait_status(require_answer(answer).at("status")) : answer.process.end;
    if (transcript.timed_out) end = {Termination::Kind::timed_out};
    if (!transcript.done || !end.clean()) transcript.note_death(end);
    Positions open = settle(session, transcript);
    if (transcript.stopped) return {};
    const std::string how = transcript.done && end.clean() ? "pytest stopped" : "pytest ended with " + end.describe();
    const std::string output = portable(last_lines(answer.process.out + answer.process.err, 8));
    const bool is_explained =
        std::ranges::any_of(transcript.tests, [](const auto& test) { return test.death || test.obstacle; });
    if (open.empty() && !is_explained && (!transcript.done || !end.clean())) {
      for (const std::size_t job : session)
        facts_[job].obstacle = fmt::format("{} after the test, so its pass does not count\n{}", how, output);
      return {.is_clean = false, .is_unexplained = options_.isolation != Isolation::one_process};
    }
    if (open.size() < session.size()) return {open};
    for (const std::size_t job : open) {
      facts_[job].obstacle = transcript.error.value_or(
          Reason(fmt::format("{} before it ran the test\n{}", how, output), "", Cause::does_not_load));
    }
    return {};
  }

  /// Takes the facts of the jobs that the transcript decides, and returns the others.
  Positions settle(const Positions& session, const Transcript& transcript) {
    Positions open;
    std::set<TestRef> tests;
    for (const std::size_t job : session) tests.insert(jobs_[job].regression->test);
    const Company company = tests.size() > 1 ? std::make_shared<std::set<TestRef>>(std::move(tests)) : nullptr;
    for (std::size_t i = 0; i < session.size(); ++i) {
      const Transcript::Test& test = transcript.tests[i];
      const TestSpec& regression = *jobs_[session[i]].regression;
      RunFacts facts =
          read_pytest_cases(regression, test.cases, target_of(jobs_[session[i]]).skip_frames, tree_.config.layout);
      facts.company = company;
      facts.has_receipt = jobs_[session[i]].needs_receipt;
      if (!facts.has_receipt) facts.bypass.clear();
      if (test.obstacle) {
        facts.obstacle = test.obstacle;
        facts.obstacle->text = portable(test.obstacle->text);
      } else if (test.death && test.finished) {
        facts.obstacle =
            fmt::format("pytest ended with {} after the test, so its pass does not count", test.death->describe());
      } else if (test.death && !facts.failure) {
        const bool was_too_busy = jobs_[session[i]].busy_limit > 0 && test.death->kind == Termination::Kind::signaled &&
                                  test.death->code == SIGPROF;
        facts.failure =
            death_signature(was_too_busy ? Termination{Termination::Kind::timed_out} : *test.death, regression.call);
        facts.left_early = facts.failure->kind == FailureKind::exit;
      } else if (!test.finished && !facts.failure) {
        open.push_back(session[i]);
        continue;
      }
      if (test.death || (test.finished && (test.finished->at("has_spawned") || test.finished->at("has_bindings"))))
        uses_programs_ = true;
      if (test.finished) {
        facts.loaded_nothing_else = facts.has_receipt && !test.finished->at("has_spawned");
        if (test.finished->at("deselected"))
          facts.obstacle = Reason("the project's settings deselect it", "", Cause::deselected);
      }
      if (options_.fail_fast && facts.failure) stop_ = true;
      if (options_.coverage) {
        const bool opaque = facts.coverage.opaque || !transcript.done;
        facts.coverage = test.coverage;
        facts.coverage.opaque = opaque;
        facts.coverage.lines_at_start = test.lines_at_start;
        for (const char* phase : {"setup", "call", "teardown"}) facts.coverage.arcs.try_emplace(phase);
      }
      facts_[session[i]] = std::move(facts);
    }
    return open;
  }

  [[nodiscard]] std::string portable(const std::string& text) const {
    return replace_all(text, sources_.root().string() + "/", "");
  }

  const Workspace& tree_;
  PythonRuntime& python_;
  const std::vector<TestJob>& jobs_;
  const RunOptions& options_;
  std::vector<RunFacts>& facts_;
  Copy sources_;
  std::map<std::string, TargetConfig> targets_;
  std::atomic<bool> stop_{false};
  std::atomic<bool> uses_programs_{false};
};

class Pytest : public Framework {
 public:
  explicit Pytest(PythonRuntime& python) : python_(python) {}

  void warm_up(const Workspace& tree, const TestSpecs& regressions) override {
    python_.pytest_workers(first_seed, tree.config.settings_of(*regressions.front()).memory_mb)
        .start(std::min<std::size_t>(tree.threads, regressions.size()));
  }

  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) override {
    if (PytestRunner(tree, python_, jobs, options, facts).run(built_files_))
      PytestRunner(tree, python_, jobs, options, facts).run(built_files_);
  }

  [[nodiscard]] bool builds(const Config& /*config*/, const TestSpec& /*regression*/) const override { return false; }

  [[nodiscard]] Lack lacks_name(const Signature& failure) const override {
    static const RE2 built_in(R"(^'(NoneType|bool|int|float|str|bytes|list|tuple|dict|set)' object)");
    static const RE2 call(R"(unexpected keyword argument|positional arguments? but|missing \d+ required)");
    const bool is_attribute = failure.type == "AttributeError";
    if (is_one_of(failure.type, {"ImportError", "ModuleNotFoundError", "NameError"}) ||
        (is_attribute && failure.message.starts_with("module ")))
      return Lack::yes;
    // The wrong result of a bug is often None, or of another built-in type.
    const bool may_lack = is_attribute ? !RE2::PartialMatch(failure.message, built_in)
                                       : failure.type == "TypeError" && RE2::PartialMatch(failure.message, call);
    return may_lack ? Lack::maybe : Lack::no;
  }

 private:
  PythonRuntime& python_;
  BuiltFiles built_files_;
};

}  // namespace

std::unique_ptr<Framework> make_pytest_framework(PythonRuntime& python) { return std::make_unique<Pytest>(python); }

}  // namespace pawl
