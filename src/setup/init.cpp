#include "setup/init.hpp"

#include <fmt/format.h>
#include <set>

#include "base/git.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "setup/config_text.hpp"
#include "targets/all/toolbox.hpp"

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
    result.notes.push_back(fmt::format("{} is left as it is: no new harness was found that builds", config_file));
    return;
  }
  write_atomically(resolve_inside(workspace.root, config_file),
                   with_targets(before.value_or(std::string(embedded_files().at("init/pawl.json"))), targets));
  result.written.emplace_back(config_file);
  for (const auto& target : targets) result.targets.push_back(target.name);
  result.notes.emplace_back(targets.empty() ? "no target was found: add one as the file's comments show, or guard the "
                                              "tests that you have with `pawl adopt --since REV`"
                                            : "read the file, then run `pawl scan`");
}

void write_ci_job(const Workspace& workspace, const Toolbox& tools, const std::string& ci, int shards,
                  Initialized& result) {
  const fs::path& root = workspace.root;
  const fs::path& top = workspace.top;
  std::string file = ".github/workflows/pawl.yml";
  if (ci == "gitlab") file = fs::exists(top / ".gitlab-ci.yml") ? ".gitlab/pawl.yml" : ".gitlab-ci.yml";
  if (file == ".gitlab/pawl.yml" && contains(read_file(top / ".gitlab-ci.yml"), "pawl verify")) file = ".gitlab-ci.yml";
  const fs::path path = resolve_inside(top, file);
  if (fs::exists(path)) throw Error(file + " exists, and pawl will not overwrite it", "delete it to get a new one");

  const Config config = load_config(root);
  std::string packages;
  for (const auto& kind : tools.kind_names()) {
    const auto is_of_kind = [&](const auto& entry) { return entry.second.kind == kind; };
    if (!config.targets.empty() && std::ranges::none_of(config.targets, is_of_kind)) continue;
    for (const auto& package : tools.kind(kind).packages()) packages += " " + package;
  }
  Strings numbers;
  for (int shard = 1; shard <= shards; ++shard) numbers.push_back(std::to_string(shard));
  const std::string folder = root.lexically_relative(top);
  write_atomically(path, render_template(fmt::format("init/{}.yml.mustache", ci),
                                         {{"packages", packages},
                                          {"pawl", root == top ? "pawl" : "pawl -C " + shell_quote(folder)},
                                          {"shards", shards},
                                          {"sharded", shards > 1},
                                          {"numbers", join(numbers, ", ")}}));
  result.written.push_back(path.lexically_relative(root));
  result.notes.emplace_back(
      "the job installs pawl from the address in the CI variable PAWL_DEB_URL: set it to where you keep the .deb");
  result.notes.emplace_back("add the packages that your project needs to the job's `apt-get install`");
  if (file == ".gitlab/pawl.yml") result.notes.emplace_back("add `include: .gitlab/pawl.yml` to .gitlab-ci.yml");
}

}  // namespace

Initialized initialize(const fs::path& root, const std::string& ci, int shards, int threads) {
  const Workspace workspace{root, find_git_top(root).value_or(root), root, load_config(root), threads};
  const Toolbox tools(workspace);
  Initialized result;
  if (ci.empty() || !workspace.read(config_file)) write_config(workspace, tools, result);
  if (!ci.empty()) write_ci_job(workspace, tools, ci, shards, result);
  return result;
}

}  // namespace pawl
