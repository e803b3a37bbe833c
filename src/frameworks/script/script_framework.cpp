#include "frameworks/script/script_framework.hpp"

#include <fmt/format.h>

#include <re2/re2.h>
#include <atomic>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "inputs/command/command_site.hpp"
#include "syntax/shell_tokens.hpp"
#include "trace/loaded_programs.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// The script's last line is its receipt: it is printed only after the command has run.
RunFacts read_script_run(CommandSite& site, const TestSpec& regression, Completed done, const fs::path& scratch) {
  const std::string mark = regression.test.name + ": ";
  const auto at = done.out.rfind(mark);
  const std::string receipt(at == std::string::npos ? "" : trim(std::string_view(done.out).substr(at + mark.size())));
  RunFacts facts{.obstacle = std::nullopt, .seconds = done.seconds, .coverage = {.opaque = true}};
  if (done.end.clean() && receipt.starts_with("passed") && !has_sanitizer_report(done)) {
    facts.passed = 1;
    return facts;
  }
  facts.output = done.out + done.err;
  if (done.end.kind == Termination::Kind::exited && receipt.empty() && done.end.code != 1) {
    facts.obstacle = fmt::format("the script ended with {} before it reported on the command\n{}", done.end.describe(),
                                 last_lines(done.err, 5));
    return facts;
  }
  done.out.resize(std::min(at, done.out.size()));
  constexpr std::string_view with_status = "failed with status ";
  if (receipt.starts_with(with_status)) {
    done.end = from_shell_status(static_cast<int>(std::strtol(&receipt[with_status.size()], nullptr, 10)));
  } else if (!receipt.empty() && !has_sanitizer_report(done)) {
    done.err = receipt;
  }
  // The script copies its witness to a folder of its own, unless release 1.0 wrote it.
  const RE2 copy(RE2::QuoteMeta(scratch.native()) + R"(/tmp\.\w+/)" + RE2::QuoteMeta(input_name(regression.call)),
                 RE2::Latin1);
  for (std::string* output : {&done.out, &done.err}) RE2::GlobalReplace(output, copy, "{input}");
  const Observation seen = site.observe(done, regression.witness.value().file);
  if (seen.nature == Observation::Nature::harness) {
    facts.obstacle = Reason(seen.note, "", Cause::does_not_load);
  } else {
    facts.failure = seen.failure;
  }
  return facts;
}

RunFacts run_script(const Workspace& tree, CommandSite& site, const TestJob& job) {
  const TestSpec& regression = *job.regression;
  // The script runs as it was bound, whatever its line ends; $0 still names its file.
  const std::string script = clean_text(tree.read(regression.test.file).value_or(""));
  Command command = site.command({"/bin/sh", "-c", script, "./" + regression.test.file}, job.seed, job.limit);
  const TempDir scratch;
  command.env["PAWL_SCRATCH"] = scratch.path();
  const std::string detector = detector_of(regression.signature);
  if (detector.empty()) return read_script_run(site, regression, run(command), scratch.path());

  const LoadedPrograms programs(command);
  RunFacts facts = read_script_run(site, regression, run(command), scratch.path());
  const bool is_there = programs.have(detector);
  if (is_there) facts.seen.detector = detector;
  // Where the receipt names none, the loader may have had no view of the program when the bug was seen.
  const bool was_there =
      !regression.receipt.detector.empty() || (regression.rendered.empty() && programs.any_of_project());
  const bool still_applies = detector != "assertion" || site.asserts_in(regression.signature);
  if (!is_there && was_there && still_applies)
    facts.blindness =
        fmt::format("no program that the command ran is built with the {} check that saw this bug", detector);
  return facts;
}

class ScriptReader : public TestReader {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return file.ends_with(".sh"); }

  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override {
    std::vector<BoundTest> bound(regressions.size());
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      const std::string& file = regressions[i]->test.file;
      if (const auto text = tree.read(file)) {
        bound[i].binding = {{{"test", short_hash(normalize_shell(*text))}}, {{file, sha256(*text)}}};
      }
    }
    return bound;
  }
};

class Scripts : public Framework {
 public:
  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) override {
    std::atomic<bool> stop{false};
    const int threads = options.isolation == RunOptions::Isolation::one_process ? 1 : tree.threads;
    // Targets that build share one copy of the tree, so they take turns.
    const auto turn_of = [&](const TestJob& job) {
      return builds(tree.config, *job.regression) ? job.regression->target : "";
    };
    for (const auto& turn : group_by(jobs, turn_of)) {
      const Positions& positions = turn.second;
      std::map<std::string, CommandSite> sites;
      std::map<std::string, Reason> broken;
      for (const std::size_t i : stop ? Positions() : positions) {
        const std::string& name = jobs[i].regression->target;
        try {
          if (!broken.contains(name)) sites.try_emplace(name, tree, tree.config.target(name));
        } catch (const Error& error) {
          broken.emplace(name, Reason(error, Cause::does_not_load));
        }
        if (broken.contains(name)) facts[i].obstacle = broken.at(name);
      }
      parallel_for(positions.size(), threads, [&](std::size_t k) {
        const std::size_t i = positions[k];
        const auto site = sites.find(jobs[i].regression->target);
        if (stop || site == sites.end()) return;
        show_progress(fmt::format("command job {} of {}", i + 1, jobs.size()));
        facts[i] = run_script(tree, site->second, jobs[i]);
        if (options.fail_fast && facts[i].failure) stop = true;
      });
    }
  }

  [[nodiscard]] bool builds(const Config& config, const TestSpec& regression) const override {
    const auto target = config.targets.find(regression.target);
    return target != config.targets.end() && !target->second.build.empty();
  }

  /// Nothing shows which files a command reads, so its own words have to name them.
  [[nodiscard]] bool is_build_file(const Workspace& tree, const TestSpec& regression,
                                   const std::string& file) const override {
    const auto found = tree.config.targets.find(regression.target);
    if (found == tree.config.targets.end()) return false;
    const TargetConfig& target = found->second;
    if (!target.build.empty() && (is_build_script(file) || runs_script(target.build, file))) return true;
    if (!tree.config.layout.is_test_side(file)) return false;
    Strings words = target.argv;
    for (const auto& [name, value] : target.env) words.push_back(value);
    for (const auto& word : target.argv) {
      const auto script = relative_to(tree.root, tree.root / word);
      if (script && tree.config.layout.is_test_side(*script)) words.push_back(tree.state(*script).bytes);
    }
    return names(words, file);
  }

 private:
  static bool names(const Strings& words, const std::string& file) {
    const RE2 name(R"((^|[^\w.-]))" + RE2::QuoteMeta(fs::path(file).filename().native()) + R"(($|[^\w.-]))",
                   RE2::Latin1);
    return RE2::PartialMatch(join(words, " "), name);
  }
};

}  // namespace

std::unique_ptr<Framework> make_script_framework() { return std::make_unique<Scripts>(); }

std::unique_ptr<TestReader> make_script_reader() { return std::make_unique<ScriptReader>(); }

}  // namespace pawl
