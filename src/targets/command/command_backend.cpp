#include "targets/command/command_backend.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "targets/command/command_site.hpp"
#include "targets/command/command_subject.hpp"
#include "targets/command/shell_tokens.hpp"

namespace pawl {
namespace {

/// The script's last line is its receipt: it is printed only after the command has run.
TestRun read_script_run(CommandSite& site, const Manifest& regression, Completed done) {
  using Outcome = TestRun::Outcome;
  const std::string mark = regression.test.name + ": ";
  const auto at = done.out.rfind(mark);
  const std::string receipt(at == std::string::npos ? "" : trim(std::string_view(done.out).substr(at + mark.size())));
  TestRun result{.reason = "", .seconds = done.seconds};
  if (done.end.clean() && receipt.starts_with("passed")) {
    result.outcome = Outcome::passed;
    return result;
  }
  if (done.end.kind == Termination::Kind::exited && receipt.empty() && done.end.code != 1) {
    result.reason = fmt::format("the script ended with {} before it reported on the command\n{}", done.end.describe(),
                                last_lines(done.err, 5));
    return result;
  }
  done.out.resize(std::min(at, done.out.size()));
  constexpr std::string_view with_status = "failed with status ";
  if (receipt.starts_with(with_status)) {
    done.end = from_shell_status(static_cast<int>(std::strtol(&receipt[with_status.size()], nullptr, 10)));
  } else if (!receipt.empty()) {
    done.err = receipt;
  }
  const Observation seen = site.observe(done, regression.witness.value().file);
  result.reason = seen.note;
  if (seen.nature == Observation::Nature::harness) return result;
  result.failure = seen.failure;
  result.outcome = seen.failure.value().kind == "timeout" ? Outcome::timed_out : Outcome::failed;
  return result;
}

class CommandBackend : public Backend {
 public:
  explicit CommandBackend(const Workspace& workspace) : workspace_(workspace) {}

  std::unique_ptr<Subject> open(const TargetConfig& target) override {
    return make_command_subject(workspace_, target);
  }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const Call& /*call*/) const override {
    const std::set<int> codes(target.ok_exit.begin(), target.ok_exit.end());
    return {{"argv", compact_json(target.argv)}, {"env", compact_json(target.env)}, {"ok_exit", compact_json(codes)}};
  }

  std::vector<BoundTest> bind(const std::vector<const Manifest*>& regressions) override {
    std::vector<BoundTest> bound(regressions.size());
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      const std::string& file = regressions[i]->test.file;
      if (const auto text = workspace_.read(file)) {
        bound[i].binding = {{{"test", short_hash(normalize_shell(*text))}}, {{file, sha256(*text)}}};
      }
    }
    return bound;
  }

  void run(const std::vector<TestJob>& jobs, const RunOptions& options, std::vector<TestRun>& runs) override {
    std::map<std::string, CommandSite> sites;
    std::map<std::string, std::string> broken;
    // In order of name, because each built site holds a lock.
    std::set<std::string> targets;
    for (const auto& job : jobs) targets.insert(job.regression->target);
    for (const auto& name : targets) {
      try {
        sites.try_emplace(name, workspace_, workspace_.config.target(name));
      } catch (const Error& error) {
        broken[name] = error.describe();
      }
    }
    std::atomic<bool> stop{false};
    const bool in_order = options.isolation == RunOptions::Isolation::one_process;
    parallel_for(jobs.size(), in_order ? 1 : workspace_.threads, [&](std::size_t i) {
      const Manifest& regression = *jobs[i].regression;
      if (stop) return;
      if (broken.contains(regression.target)) {
        runs[i].reason = broken.at(regression.target);
        return;
      }
      show_progress(fmt::format("command job {} of {}", i + 1, jobs.size()));
      CommandSite& site = sites.at(regression.target);
      // The script runs as it was bound, whatever its line ends; $0 still names its file.
      const std::string script = clean_text(workspace_.read(regression.test.file).value_or(""));
      const Command command =
          site.command({"/bin/sh", "-c", script, "./" + regression.test.file}, jobs[i].seed, jobs[i].limit);
      runs[i] = read_script_run(site, regression, pawl::run(command));
      runs[i].coverage.opaque = true;
      if (options.fail_fast && runs[i].failure) stop = true;
    });
  }

  std::string isolate(const std::string& file, const Strings& /*tests*/) override {
    return workspace_.read(file).value_or("");
  }

 private:
  const Workspace& workspace_;
};

}  // namespace

std::unique_ptr<Backend> make_command_backend(const Workspace& workspace) {
  return std::make_unique<CommandBackend>(workspace);
}

}  // namespace pawl
