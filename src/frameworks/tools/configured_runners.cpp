#include <fmt/format.h>
#include <fnmatch.h>
#include <re2/re2.h>

#include <set>

#include "base/json.hpp"
#include "build/builder.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/tool_framework.hpp"
#include "frameworks/whole_files.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

constexpr const char* whole_file = "all";

const RunnerConfig& require_runner(const Config& config, const std::string& file) {
  if (const RunnerConfig* runner = config.runner_of(file)) return *runner;
  throw Error(fmt::format("no runner in {} takes {} any more", config_file, file), "add one: " + runner_example(file));
}

bool is_case_of(const ReportedCase& one, const std::string& name) {
  const RE2 whole_name("(^|[^\\w])" + RE2::QuoteMeta(name) + R"(($|[\[(/]))", RE2::Latin1);
  return name == whole_file || RE2::PartialMatch(one.path.back(), whole_name) ||
         RE2::PartialMatch(join(one.path, "."), whole_name);
}

Strings argv_for(const RunnerConfig& runner, const TestRef& test) {
  Strings argv = runner.argv;
  for (auto& word : argv) word = replace_all(replace_all(word, "{file}", test.file), "{test}", test.name);
  return argv;
}

/// The files of the copy that the runner's "junit" names, in order.
std::set<fs::path> find_reports(const fs::path& root, const std::string& glob) {
  const fs::path folder = root / fs::path(glob.substr(0, glob.find_first_of("*?["))).parent_path();
  std::set<fs::path> reports;
  if (fs::is_regular_file(root / glob)) return {root / glob};
  std::error_code absent;
  for (const auto& entry :
       glob.empty() ? fs::recursive_directory_iterator() : fs::recursive_directory_iterator(folder, absent)) {
    const bool fits =
        ::fnmatch(replace_all(glob, "**/", "*").c_str(), entry.path().lexically_relative(root).c_str(), 0) == 0;
    if (fits && entry.is_regular_file()) reports.insert(entry.path());
  }
  return reports;
}

ToolRun run_runner(const ToolSite& site, const RunnerConfig& runner, const TestRef& test, const TestJob& job) {
  if (test.name == whole_file && contains(join(runner.argv, " "), "{test}"))
    throw Error(fmt::format("the runner '{}' runs one test at a time", runner.name), "name the test as FILE::NAME");
  for (const auto& report : find_reports(site.copy.root(), runner.junit)) fs::remove(report);
  ToolRun run{pawl::run(site.command(argv_for(runner, test), "", &job))};
  if (!runner.has_report()) return run;
  std::vector<ReportedCase> cases = runner.reads_tap ? read_tap(run.process.out) : std::vector<ReportedCase>();
  for (const auto& report : find_reports(site.copy.root(), runner.junit)) append(cases, read_junit(read_file(report)));
  run.cases = std::move(cases);
  return run;
}

class RunnerReader : public WholeFiles {
 public:
  explicit RunnerReader(const Config& config) : config_{.runners = config.runners} {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override {
    return config_.runner_of(file) != nullptr;
  }
  [[nodiscard]] bool is_test_file(const Workspace& /*tree*/, const std::string& /*file*/) const override {
    return true;
  }
  [[nodiscard]] bool is_whole_file(const TestRef& test) const override { return test.name == whole_file; }

  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override {
    return is_whole_file(test) ? 0 : text.find(test.short_name());
  }

  std::vector<ListedTest> list_tests(const std::string& file, const std::string& text) override {
    const std::string hash = hash_of_meaning(file, text);
    return {{whole_file, hash, hash}};
  }

 private:
  Config config_;
};

class ConfiguredRunners : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] bool is_build_file(const Workspace& tree, const TestSpec& regression,
                                   const std::string& file) const override {
    const RunnerConfig* runner = tree.config.runner_of(regression.test.file);
    const bool is_run = runner != nullptr && (runs_script(runner->build, file) || runs_script(runner->argv, file));
    // A script that holds the bug is the product, whoever runs it.
    const bool was_fixed = std::ranges::count(regression.proof.undo, file, &Hunk::file) > 0;
    return !was_fixed && (is_build_script(file) || is_run);
  }

 protected:
  [[nodiscard]] Setup setup_of(const Workspace& tree, const TestRef& test) const override {
    const RunnerConfig* runner = tree.config.runner_of(test.file);
    if (runner == nullptr) return {"/" + test.file};
    return runner->build.empty() ? Setup{runner->name} : Setup{runner->name, {{Ignored::omit, true}}};
  }

  /// Nothing says that two runs of a project's own command can share a folder, so they take turns.
  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override {
    const RunnerConfig& runner = require_runner(site.tree.config, all.front().file);
    // The tests are part of what is built, so any change makes it stale.
    if (site.builds) {
      build_once(site.copy, compact_json(runner.build) + site.copy.generation(), [&] {
        run_build(site.copy, runner.name,
                  {.argv = runner.build, .env = {{"PATH", path_with_caching_compilers(site.tree, site.copy)}}});
      });
    }
    return {[&](const std::vector<TestRef>& tests, const TestJob& job) {
              return run_runner(site, runner, tests.front(), job);
            },
            [](const TestRef& test, const ReportedCase& one) { return is_case_of(one, test.name); },
            [&](const TestRef& test) { return compact_json(argv_for(runner, test)); }};
  }
};

}  // namespace

std::unique_ptr<Framework> make_configured_runners(const TestReader& reader) {
  return std::make_unique<ConfiguredRunners>(reader);
}

std::unique_ptr<TestReader> make_runner_reader(const Config& config) { return std::make_unique<RunnerReader>(config); }

}  // namespace pawl
