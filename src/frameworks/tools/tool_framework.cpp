#include "frameworks/tools/tool_framework.hpp"

#include <fmt/format.h>
#include <atomic>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "failure/signing.hpp"

namespace pawl {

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
  Completed done = pawl::run(command);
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
  std::atomic<bool> stop{false};
  const auto setup_for = [&](const TestJob& job) { return setup_of(tree, job.regression->test.file); };
  for (const auto& [ignored, sharing] : group_by(jobs, [&](const TestJob& job) { return setup_for(job).ignored; })) {
    const Copy copy(tree, ignored, ignored == Ignored::keep ? "tools" : "runner");
    SourceFrames frames(tree, copy.root());
    for (const auto& group : group_by(sharing, [&](std::size_t i) { return setup_for(jobs[i]).group; })) {
      const Positions positions = pick(sharing, group.second);
      const TestJob& first = jobs[positions.front()];
      if (stop) return;
      try {
        if (ignored == Ignored::keep) copy.discard_outputs();
        const ToolSite site{tree, copy};
        const RunOne run_one = prepare(site, first.regression->test.file);
        const bool in_order = setup_for(first).takes_turns || options.isolation == RunOptions::Isolation::one_process;
        parallel_for(positions.size(), in_order ? 1 : tree.threads, [&](std::size_t k) {
          if (stop) return;
          const TestRef& test = jobs[positions[k]].regression->test;
          show_progress("running " + test.label());
          const std::string text = tree.read(test.file).value_or("");
          const std::size_t start = find_definition(text, test);
          const auto line = start == std::string::npos ? 0 : 1 + std::ranges::count(text.substr(0, start), '\n');
          RunFacts& one = facts[positions[k]] =
              read_tool_run(run_one(jobs[positions[k]]), test, static_cast<int>(line), frames);
          if (one.failure) one.failure->message = replace_all(one.failure->message, copy.root().string() + "/", "");
          if (options.fail_fast && one.failure) stop = true;
        });
      } catch (const Error& error) {
        for (const std::size_t i : positions) facts[i] = {.obstacle = Reason(error, Cause::does_not_load)};
      }
    }
  }
}

std::optional<std::string> nearest_folder_with(const Workspace& tree, const std::string& file, const char* marker) {
  for (auto& folder : folders_above(file)) {
    if (tree.read((fs::path(folder) / marker).native())) return std::move(folder);
  }
  return std::nullopt;
}

}  // namespace pawl
