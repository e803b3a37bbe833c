#include "setup/init.hpp"

#include <fmt/format.h>

#include "base/git.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "setup/detect.hpp"

namespace pawl {
namespace {

std::string config_text(const std::vector<TargetConfig>& targets) {
  Json entries = Json::array();
  const auto list = [](const Strings& items) {
    return items.empty() ? "" : replace_all(compact_json(items), "\",\"", "\", \"");
  };
  for (const auto& target : targets) {
    entries.push_back({{"name", compact_json(target.name)},
                       {"native", target.kind == "native"},
                       {"harness", list(target.harness)},
                       {"link", list(target.link)},
                       {"sources", list(target.sources)},
                       {"flags", list(target.flags)},
                       {"module", compact_json(target.module)},
                       {"comma", &target == &targets.back() ? "" : ","}});
  }
  return render_template("init/pawl.json.mustache", {{"targets", entries}, {"comma", targets.empty() ? "" : ","}});
}

void write_ci_job(const fs::path& root, const std::string& ci, int shards, Initialized& result) {
  const fs::path top = find_git_top(root).value_or(root);
  std::string file = ".github/workflows/pawl.yml";
  if (ci == "gitlab") file = fs::exists(top / ".gitlab-ci.yml") ? ".gitlab/pawl.yml" : ".gitlab-ci.yml";
  if (file == ".gitlab/pawl.yml" && contains(read_file(top / ".gitlab-ci.yml"), "pawl verify")) file = ".gitlab-ci.yml";
  const fs::path path = resolve_inside(top, file);
  if (fs::exists(path)) throw Error(file + " exists, and pawl will not overwrite it", "delete it to get a new one");

  const Config config = load_config(root);
  const auto has = [&](const char* kind) {
    return config.targets.empty() ||
           std::ranges::any_of(config.targets, [&](const auto& entry) { return entry.second.kind == kind; });
  };
  Strings numbers;
  for (int shard = 1; shard <= shards; ++shard) numbers.push_back(std::to_string(shard));
  const std::string folder = root.lexically_relative(top);
  write_atomically(
      path, render_template(fmt::format("init/{}.yml.mustache", ci),
                            {{"packages", fmt::format("{}{}", has("native") ? " cmake make g++ libgtest-dev" : "",
                                                      has("python") ? " python3-pytest" : "")},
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

Initialized initialize(const fs::path& root, const std::string& ci, int shards) {
  Initialized result;
  const fs::path config = resolve_inside(root, config_file);
  if (!fs::exists(config)) {
    const std::vector<TargetConfig> targets = detect_targets(root);
    write_atomically(config, config_text(targets));
    result.written.emplace_back(config_file);
    for (const auto& target : targets) result.targets.push_back(target.name);
    result.notes.emplace_back(targets.empty()
                                  ? "no harness or Python package was found: add a target, as the file's comments show"
                                  : "read the file, then run `pawl scan`");
  } else if (ci.empty()) {
    throw Error(fmt::format("{} exists, and pawl will not overwrite it", config_file),
                "edit it, or delete it to start again");
  }
  if (!ci.empty()) write_ci_job(root, ci, shards, result);
  return result;
}

}  // namespace pawl
