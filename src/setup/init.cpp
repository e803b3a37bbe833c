#include "setup/init.hpp"

#include <fmt/format.h>
#include <set>

#include "base/paths.hpp"
#include "git/git.hpp"
#include "setup/ci_job.hpp"
#include "setup/config_text.hpp"
#include "store/first_config.hpp"
#include "toolbox/companion_files.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {
namespace {

std::vector<TargetConfig> detect_targets(const Workspace& workspace, const Toolbox& tools, Strings& notes) {
  std::vector<TargetConfig> targets;
  for (const auto& kind : tools.kind_names()) append(targets, tools.kind(kind).detect(workspace, notes));
  Strings taken = keys_of(workspace.config.targets);
  taken.emplace_back("manifests");
  for (auto& target : targets) {
    const std::string name = target.name.empty() ? "target" : target.name;
    target.name = name;
    for (int n = 2; is_in(target.name, taken); ++n) target.name = name + "_" + std::to_string(n);
    taken.push_back(target.name);
  }
  return targets;
}

void write_config(const Workspace& workspace, const Toolbox& tools, Initialized& result) {
  const auto before = workspace.read(config_file);
  const std::vector<TargetConfig> targets = detect_targets(workspace, tools, result.notes);
  if (before && targets.empty()) {
    result.notes.push_back(
        fmt::format("{} is left as it is: no new harness was found that builds, and Python code needs no "
                    "entry",
                    config_file));
    return;
  }
  write_atomically(resolve_inside(workspace.root, config_file),
                   with_targets(before.value_or(first_config_text(workspace.config,
                                                                  {{"on_edit", "prove"}, {"targets", Json::object()}})),
                                targets));
  result.written.emplace_back(config_file);
  for (const auto& target : targets) result.targets.push_back(target.name);
  if (std::ranges::any_of(targets, [](const TargetConfig& target) { return !target.module.empty(); }))
    result.notes.emplace_back(
        "a scan calls every public function of a module; list those that it must not call under \"exclude\"");
  result.notes.emplace_back(targets.empty()
                                ? "no target was found: add a harness or a command under \"targets\", or guard the "
                                  "tests that you have with `pawl adopt --since REV`"
                                : "read the file, then run `pawl scan`");
}

void renew_companion_files(Workspace workspace, const Toolbox& tools, Initialized& result) {
  workspace.config = load_config(workspace.root);
  for (const auto& [file, text] : outdated_companions(workspace, tools)) {
    write_atomically(resolve_inside(workspace.root, file), text);
    result.written.push_back(file);
  }
}

}  // namespace

Initialized initialize(const fs::path& root, const CiOptions& ci, int threads) {
  Workspace workspace{root, find_git_top(root).value_or(root), load_config(root), threads};
  place_regressions_beside_tests(root, workspace.config);
  const Toolbox tools(workspace);
  Initialized result;
  if (ci.system.empty() || !workspace.read(config_file)) write_config(workspace, tools, result);
  if (ci.system.empty()) renew_companion_files(workspace, tools, result);
  if (!ci.system.empty()) write_ci_job(workspace, tools, ci, result);
  return result;
}

}  // namespace pawl
