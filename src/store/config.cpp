#include "store/config.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <re2/re2.h>
#include <unistd.h>

#include <climits>

#include "base/paths.hpp"
#include "base/templates.hpp"
#include "git/git.hpp"
#include "store/fields.hpp"
#include "store/target_config.hpp"

namespace pawl {
namespace {

std::optional<std::vector<int>> read_seeds(const Fields& fields, const std::string& owner) {
  auto seeds = fields.whole_numbers("seeds", INT_MAX);
  if (seeds && seeds->empty()) {
    throw fields.error("seeds", fmt::format("gives {} no seeds, so it would never run", owner),
                       "list at least one seed, or remove the key to use the default");
  }
  return seeds;
}

void read_suite_entries(const Fields& fields, const std::string& source, SuiteConfig& suite) {
  for (const Fields& test : fields.objects("tests")) {
    test.allow_only({"name", "seeds", "tags"});
    const std::string name = test.text("name");
    if (name.empty()) throw test.error("name", "is missing: this test has no name", "name a target or a finding ID");
    suite.tests.push_back({name, read_seeds(test, "the test '" + name + "'"), test.texts("tags"), source});
  }
  const Fields groups = fields.object("groups");
  for (const auto& name : groups.keys()) {
    const Fields group = groups.object(name);
    group.allow_only({"tests", "include", "seeds"});
    const auto [earlier, added] =
        suite.groups.emplace(name, SuiteGroup{group.texts("tests"), group.texts("include"),
                                              read_seeds(group, "the group '" + name + "'"), source});
    if (!added)
      throw groups.error(name, "is also defined in " + earlier->second.source, "rename one of the two groups");
  }
}

std::string read_folder(const Fields& fields, const std::string& key, const std::string& fallback) {
  if (fields.text(key).empty()) return fallback;
  std::string folder = fields.paths(key).front();
  if (folder == "." || is_below(folder, ".pawl")) {
    throw fields.error(key, "must be a folder of its own", "use one such as \"" + fallback + "\"");
  }
  return folder;
}

/// A sign is "PATH", or "PATH: PATTERN" for a file in which that is found.
bool shows_any(const fs::path& root, const Strings& signs) {
  return std::ranges::any_of(signs, [&](const std::string& sign) {
    const std::size_t end = sign.find(": ");
    const fs::path path = root / sign.substr(0, end);
    if (end == std::string::npos) return fs::exists(path);
    return fs::is_regular_file(path) &&
           RE2::PartialMatch(clean_text(read_file(path)), RE2("(?m)" + sign.substr(end + 2), RE2::Latin1));
  });
}

/// They come after the project's own, which win.
void add_built_in_runners(const fs::path& root, Config& config) {
  constexpr const char* file = "runners/runners.json";
  const Json entries = parse_json(embedded_files().at(file), file);
  for (const auto& item : entries.items()) {
    Json entry = item.value();
    if (!shows_any(root, entry.at("when")) || shows_any(root, entry.value("unless", Strings()))) continue;
    entry.erase("when");
    entry.erase("unless");
    config.runners.push_back(read_runner(item.key(), Fields(entry, file)));
    config.runners.back().built_in_entry = compact_json({{item.key(), entry}});
  }
}

}  // namespace

bool TargetConfig::take_build_settings(const TargetConfig& old) {
  bool changed = false;
  for (const auto setting : {&TargetConfig::sources, &TargetConfig::link, &TargetConfig::flags,
                             &TargetConfig::cmake_args, &TargetConfig::path, &TargetConfig::build})
    changed = std::exchange(this->*setting, old.*setting) != old.*setting || changed;
  return std::exchange(project, old.project) != old.project || changed;
}

std::size_t most_of_the_memory() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)) / mebibyte * 3 / 4;
}

TargetConfig Config::settings_of(const TestSpec& regression) const {
  if (const auto found = targets.find(regression.target); found != targets.end()) return found->second;
  if (!regression.adopted()) return implicit_target(regression.target);
  TargetConfig settings = adopted;
  // A bug that was seen to eat memory has to meet a limit before it meets the clock.
  if (regression.signature.type == "out-of-memory" && settings.memory_mb == most_of_the_memory())
    settings.memory_mb = TargetConfig().memory_mb;
  return settings;
}

bool RunnerConfig::finds_tests_in(const std::string& text) const {
  return holds.empty() || RE2::PartialMatch(clean_text(text), RE2("(?m)" + holds, RE2::Latin1));
}

const RunnerConfig* Config::runner_of(const std::string& file) const {
  const auto fits = [&](const std::string& glob) {
    return ::fnmatch(replace_all(glob, "**/", "*").c_str(), file.c_str(), 0) == 0 || is_below(file, glob);
  };
  const auto found =
      std::ranges::find_if(runners, [&](const auto& one) { return std::ranges::any_of(one.files, fits); });
  return found == runners.end() ? nullptr : &*found;
}

const TargetConfig& Config::target(const std::string& name) const {
  if (const auto found = targets.find(name); found != targets.end()) return found->second;
  throw Error(
      fmt::format("{} has no target '{}'", config_file, name),
      targets.empty() ? "run `pawl init`, or add the target under \"targets\"" : suggest(name, keys_of(targets)));
}

Config parse_config(std::string_view text) {
  const Json json = parse_json(text, config_file);
  const Fields fields(json, config_file);
  if (const std::string schema = fields.text("schema", "pawl.config/v1"); schema != "pawl.config/v1") {
    throw fields.error("schema", "is '" + schema + "', which this pawl does not know", "upgrade pawl");
  }
  fields.allow_only({"$schema", "schema", "python", "tests", "manifests", "adopted", "replays", "targets", "suite",
                     "on_edit", "layout", "runners", "writable"});

  Config config;
  const std::string on_edit = fields.text("on_edit", "refuse");
  if (!is_one_of(on_edit, {"refuse", "prove"}))
    throw fields.error("on_edit", "cannot be '" + on_edit + "'", suggest(on_edit, {"refuse", "prove"}));
  config.on_edit = on_edit == "prove" ? OnEdit::prove : OnEdit::refuse;
  const Fields layout = fields.object("layout");
  layout.allow_only({"tests", "product"});
  config.layout = Layout(layout.paths("tests"), layout.paths("product"));
  config.python = fields.text("python");
  config.tests = read_folder(fields, "tests", config.tests);
  config.manifests = read_folder(fields, "manifests", config.manifests);
  fields.object("adopted").allow_only({"cmake_args", "sanitizers", "memory_mb"});
  read_build_settings(fields.object("adopted"), config.adopted);
  if (const auto limit = fields.object("adopted").positive("memory_mb"))
    config.adopted.memory_mb = static_cast<std::size_t>(*limit);
  config.writable = fields.texts("writable");
  if (is_in("", config.writable)) throw fields.error("writable", "has an empty path", "name a file or a folder");
  config.replays = std::max(1, static_cast<int>(fields.positive("replays").value_or(config.replays)));

  const Fields targets = fields.object("targets");
  for (const auto& name : targets.keys()) {
    if (!is_target_name(name) || config.tests + "/" + name == config.manifests) {
      throw targets.error(name, "cannot name a target, whose name is also its folder's",
                          "use letters, digits, '_', '-' and '.', and not the name of the manifests' folder");
    }
    config.targets.emplace(name, read_target(name, targets.object(name)));
  }

  const Fields runners = fields.object("runners");
  for (const auto& name : runners.keys()) config.runners.push_back(read_runner(name, runners.object(name)));

  const Fields suite = fields.object("suite");
  suite.allow_only({"defaults", "tests", "groups", "files"});
  const Fields defaults = suite.object("defaults");
  defaults.allow_only({"seeds"});
  config.suite.default_seeds = read_seeds(defaults, "every test").value_or(config.suite.default_seeds);
  config.suite.files = suite.paths("files");
  read_suite_entries(suite, config_file, config.suite);
  return config;
}

Config load_config(const fs::path& root) {
  const auto text = try_read_file(resolve_inside(root, config_file), max_config_bytes);
  Config config = text ? parse_config(*text) : Config();
  add_built_in_runners(root, config);
  for (const auto& file : config.suite.files) {
    const auto more = try_read_file(resolve_inside(root, file), max_config_bytes);
    if (!more) {
      throw Error(fmt::format("{}: suite.files names {}, which does not exist", config_file, file),
                  "restore the file, or take it off the list");
    }
    const Json json = parse_json(*more, file);
    const Fields fields(json, file);
    fields.allow_only({"$schema", "tests", "groups"});
    read_suite_entries(fields, file, config.suite);
  }
  return config;
}

bool is_target_name(const std::string& name) {
  static const RE2 pattern(R"([\pL\pN_][\pL\pN_.-]*)");
  return name.size() <= 100 && RE2::FullMatch(name, pattern);
}

TargetConfig implicit_target(const std::string& module) { return {.name = module, .kind = "python", .module = module}; }

fs::path find_project_root(const fs::path& start) {
  const auto top = find_git_top(start);
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (fs::exists(folder / config_file) || fs::exists(folder / Config().manifests)) return folder;
    if (top && (folder == *top || fs::exists(folder / "pyproject.toml"))) return folder;
    if (folder == folder.root_path()) return start;
  }
}

std::string runner_example(const std::string& file) {
  const fs::path path(file);
  // Beside product code, a glob would take that for tests too.
  const bool is_among_tests = Layout().is_test_side((path.parent_path() / "any").native());
  return fmt::format(
      R"("runners": {{"tests": {{"files": [{}], "build": ["COMMAND"], "argv": ["COMMAND", "{{file}}"]}}}})",
      compact_json(is_among_tests ? (path.parent_path() / ("*" + path.extension().native())).native() : file));
}

}  // namespace pawl
