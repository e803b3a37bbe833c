#include <fmt/format.h>
#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "build/builder.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/tool_framework.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

constexpr const char* whole_file = "all";

const RunnerConfig& require_runner(const Config& config, const std::string& file) {
  if (const RunnerConfig* runner = config.runner_of(file)) return *runner;
  throw Error(fmt::format("no runner in {} takes {} any more", config_file, file), "add one: " + runner_example(file));
}

/// The text without comments and formatting, where pawl can tell which those are.
std::string runners_meaning(const std::string& file, const std::string& text) {
  if (is_cpp_source(file) || is_cpp_header(file)) return spell(tokenize_cpp(text));
  const auto dialect = dialect_of(file);
  return dialect ? spell(tokenize_braced(*dialect, text)) : clean_text(text);
}

bool is_case_of(const ReportedCase& one, const std::string& name) {
  const RE2 whole_name("(^|[^\\w])" + RE2::QuoteMeta(name) + R"(($|[\[(/]))", RE2::Latin1);
  return name == whole_file || RE2::PartialMatch(one.path.back(), whole_name) ||
         RE2::PartialMatch(join(one.path, "."), whole_name);
}

class ConfiguredRunners : public ToolFramework {
 public:
  explicit ConfiguredRunners(const Config& config) : config_{.runners = config.runners} {}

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
    const std::string hash = short_hash(runners_meaning(file, text));
    return {{whole_file, hash, hash}};
  }

  std::vector<BoundTest> bind(const Workspace& tree, const std::vector<const Manifest*>& regressions) override {
    std::vector<BoundTest> bound(regressions.size());
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      const std::string& file = regressions[i]->test.file;
      if (const auto text = tree.read(file))
        bound[i].binding = {{{"test", short_hash(runners_meaning(file, *text))}}, {{file, sha256(*text)}}};
    }
    return bound;
  }

  [[nodiscard]] PassEvidence evidence(const Config& config, const Manifest& regression) const override {
    const RunnerConfig* runner = config.runner_of(regression.test.file);
    return runner != nullptr && !runner->junit.empty() ? PassEvidence::report : PassEvidence::proof;
  }

  [[nodiscard]] bool is_build_file(const Workspace& tree, const Manifest& regression,
                                   const std::string& file) const override {
    const RunnerConfig* runner = tree.config.runner_of(regression.test.file);
    const bool is_run = runner != nullptr && (runs_script(runner->build, file) || runs_script(runner->argv, file));
    // A script that holds the bug is the product, whoever runs it.
    const bool was_fixed = std::ranges::count(regression.proof.undo, file, &Hunk::file) > 0;
    return !was_fixed && (is_build_script(file) || is_run);
  }

  [[nodiscard]] bool can_reach(const Workspace& tree, const Manifest& regression,
                               const std::string& file) const override {
    return is_build_file(tree, regression, file) || tree.config.layout.is_test_side(file) || may_hold_tests(file);
  }

  [[nodiscard]] std::string build_settings(const Config& config, const Manifest& regression) const override {
    const RunnerConfig* runner = config.runner_of(regression.test.file);
    return runner == nullptr ? "" : compact_json({runner->build, runner->argv, runner->junit});
  }

 protected:
  /// Nothing says that two runs of a project's own command can share a folder.
  [[nodiscard]] Setup setup_of(const Workspace& tree, const std::string& file) const override {
    const RunnerConfig* runner = tree.config.runner_of(file);
    if (runner == nullptr) return {"/" + file};
    return {runner->name, runner->build.empty() ? Ignored::keep : Ignored::omit, true};
  }

  [[nodiscard]] RunOne prepare(const ToolSite& site, const std::string& file) const override {
    const RunnerConfig& runner = require_runner(site.tree.config, file);
    // The tests are part of what is built, so any change makes it stale.
    if (!runner.build.empty()) {
      build_once(site.copy, compact_json(runner.build) + site.copy.generation(), [&] {
        run_build(site.copy, runner.name,
                  {.argv = runner.build, .env = {{"PATH", path_with_caching_compilers(site.tree, site.copy)}}});
      });
    }
    return [&](const TestJob& job) {
      const TestRef& test = job.regression->test;
      Strings argv = runner.argv;
      if (is_whole_file(test) && contains(join(argv, " "), "{test}"))
        throw Error(fmt::format("the runner '{}' runs one test at a time", runner.name), "name the test as FILE::NAME");
      for (auto& word : argv) word = replace_all(replace_all(word, "{file}", test.file), "{test}", test.name);
      const fs::path report = site.copy.root() / runner.junit;
      if (!runner.junit.empty()) fs::remove(report);
      ToolRun run{pawl::run(site.command(argv, "", &job))};
      if (runner.junit.empty()) return run;
      run.cases = read_junit(try_read_file(report).value_or(""));
      const bool has_other_failure = std::erase_if(*run.cases, [&](const ReportedCase& one) {
                                       return !is_case_of(one, test.name) && one.status == ReportedCase::Status::failed;
                                     }) > 0;
      std::erase_if(*run.cases, [&](const ReportedCase& one) { return !is_case_of(one, test.name); });
      if (has_other_failure && run.process.end.kind == Termination::Kind::exited) run.process.end = {};
      return run;
    };
  }

 private:
  Config config_;
};

}  // namespace

std::unique_ptr<Framework> make_configured_runners(const Config& config) {
  return std::make_unique<ConfiguredRunners>(config);
}

}  // namespace pawl
