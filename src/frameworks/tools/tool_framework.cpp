#include "frameworks/tools/tool_framework.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <map>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "failure/run_environment.hpp"

namespace pawl {

namespace {

std::string complaint_of(const RunFacts& facts) { return facts.obstacle.value_or(Reason()).text + facts.output; }

/// Go embeds no link, and Vite serves no file to which one leads out of the project.
bool refuses_a_link(const RunFacts& facts) {
  static const RE2 refusal(R"(cannot embed irregular file|'/@fs/|Failed to load url \S*/node_modules/)", RE2::Latin1);
  return RE2::PartialMatch(complaint_of(facts), refusal);
}

bool misses_a_file(const RunFacts& facts) {
  const std::string said = complaint_of(facts);
  return facts.obstacle || shows_failure_to_load(said) || contains(said, "ENOENT");
}

}  // namespace

Command ToolSite::command(Strings argv, const fs::path& folder, const TestJob* job) const {
  Command command{std::move(argv), folder.empty() ? copy.root() : copy.root() / folder, sanitizer_environment(true)};
  command.env.merge(steady_environment(job == nullptr ? 1 : job->seed));
  // With CI set, snapshot libraries fail where they would have written a new snapshot.
  command.env.insert({{"PWD", command.cwd}, {"CI", "true"}, {"NO_COLOR", "1"}});
  if (job == nullptr) return command;
  command.limit = job->limit;
  command.memory_mb = tree.config.settings_of(*job->regression).memory_mb;
  return command;
}

Completed ToolSite::build(const Command& command) const {
  show_progress("running " + join(command.argv, " "));
  Completed done = run_aside(command);
  if (done.end.clean()) return done;
  Strings lines = split_lines(replace_all(done.err.empty() ? done.out : done.err, copy.root().string() + "/", ""));
  const auto first = std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with("error"); });
  if (first != lines.end()) lines.erase(lines.begin(), first);
  lines.resize(std::min<std::size_t>(lines.size(), 12));
  throw Error("the build failed:\n" + join(lines, "\n"),
              fmt::format("see that `{}` builds the tests", command.argv.front()));
}

void ToolFramework::run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                        std::vector<RunFacts>& facts) {
  std::map<std::string, Setup> setups;
  const auto group_of = [&](const TestJob& job) {
    Setup setup = setup_of(tree, job.regression->test);
    return setups.try_emplace(setup.group + "\n" + job.regression->receipt.detector, setup).first->first;
  };
  for (auto [group, open] : group_by(jobs, group_of)) {
    const std::vector<CopyKind>& kinds = setups.at(group).copy_kinds;
    for (std::size_t turn = 0; turn < kinds.size(); ++turn) {
      const CopyKind& kind = kinds[turn];
      const Positions due =
          where(open, [&](std::size_t i) { return first_kind_for(jobs[i].regression->test.file) <= turn; });
      if (due.empty()) continue;
      run_group(tree, kind, jobs, due, options, facts);
      const Positions refused = where(due, [&](std::size_t i) { return refuses_a_link(facts[i]); });
      if (!refused.empty() && !tree.copies_all) {
        Workspace whole = tree;
        whole.copies_all = true;
        run_group(whole, kind, jobs, refused, options, facts);
      }
      for (const std::size_t i : due) {
        if (misses_a_file(facts[i])) continue;
        std::erase(open, i);
        if (tree.staged.empty()) first_kind_for(jobs[i].regression->test.file, turn);
      }
    }
    if (options.fail_fast && std::ranges::any_of(facts, [](const RunFacts& one) { return one.failure.has_value(); }))
      return;
  }
}

std::size_t ToolFramework::first_kind_for(const std::string& file, std::size_t at_least) {
  const std::scoped_lock lock(mutex_);
  return first_kinds_[file] = std::max(first_kinds_[file], at_least);
}

void ToolFramework::build_todays_code(const Workspace& tree, const CopyKind& kind, const std::string& purpose,
                                      const std::vector<TestRef>& tests) {
  const std::scoped_lock lock(mutex_);
  const std::string group = setup_of(tree, tests.front()).group;
  if (kept_builds_.contains(purpose) && kept_builds_[purpose] == group) return;
  kept_builds_.erase(purpose);
  Workspace today = tree;
  today.staged.clear();
  const Copy copy(today, kind.ignored, purpose);
  std::ignore = prepare({today, copy, true}, tests);
  kept_builds_[purpose] = group;
}

void ToolFramework::run_group(const Workspace& tree, const CopyKind& kind, const std::vector<TestJob>& jobs,
                              const Positions& group, const RunOptions& options, std::vector<RunFacts>& facts) {
  std::vector<TestRef> tests;
  for (const std::size_t i : group) tests.push_back(jobs[i].regression->test);
  const auto attempt = [&](const Positions& positions, const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      for (const std::size_t i : positions) facts[i] = {.obstacle = Reason(error, Cause::does_not_load)};
    }
  };
  const bool keeps = kind.ignored == Ignored::keep;
  std::string purpose = kind.builds ? (keeps ? "built" : "runner") : (keeps ? "tools" : "bare");
  const bool keeps_build = kind.spares_todays_build && options.may_keep_build && !tree.staged.empty();
  purpose += keeps_build ? "-kept" : kind.spares_todays_build && tree.staged.empty() ? "-today" : "";
  if (keeps_build) attempt(group, [&] { build_todays_code(tree, kind, purpose, tests); });
  const Copy copy(tree, kind.ignored, purpose);
  SourceFrames frames(tree, copy.root());
  const Settle settle = [&](std::size_t i, const ToolRun& run) {
    const TestRef& test = jobs[i].regression->test;
    const bool has_failed =
        !run.process.end.clean() || std::ranges::count(run.cases.value_or(std::vector<ReportedCase>()),
                                                       ReportedCase::Status::failed, &ReportedCase::status) > 0;
    const std::string text = has_failed ? tree.read(test.file).value_or("") : "";
    const std::size_t start = reader_.is_whole_file(test) ? std::string::npos : reader_.find_definition(text, test);
    const auto line = start == std::string::npos ? 0 : 1 + std::ranges::count(text.substr(0, start), '\n');
    facts[i] = read_tool_run(run, test, static_cast<int>(line), frames);
    facts[i].seen.detector = jobs[i].regression->receipt.detector;
  };
  attempt(group, [&] {
    if (!kind.builds) copy.discard_outputs();
    const ToolSite site{tree, copy, kind.builds && !keeps_build, jobs[group.front()].regression->receipt.detector};
    const Driver driver = prepare(site, tests);
    copy.start_tests();
    std::vector<Positions> companies;
    for (const auto& [name, members] : group_by(tests, driver.company)) companies.push_back(pick(group, members));
    const bool in_order = driver.takes_turns || options.isolation == RunOptions::Isolation::one_process;
    parallel_for(companies.size(), in_order ? 1 : tree.threads, [&](std::size_t k) {
      attempt(companies[k], [&] { run_company(driver, jobs, companies[k], settle); });
    });
  });
  for (const std::size_t i : group) facts[i].kept_build = keeps_build;
}

std::optional<std::string> nearest_folder_with(const Workspace& tree, const std::string& file, const char* marker) {
  for (auto& folder : folders_above(file)) {
    if (tree.read((fs::path(folder) / marker).native())) return std::move(folder);
  }
  return std::nullopt;
}

}  // namespace pawl
