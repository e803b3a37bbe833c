#include <fmt/format.h>
#include <fnmatch.h>
#include <re2/re2.h>

#include <set>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/templates.hpp"
#include "build/builder.hpp"
#include "frameworks/tap.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/javascript_tools.hpp"
#include "frameworks/tools/tool_framework.hpp"
#include "frameworks/whole_files.hpp"
#include "python/runtime.hpp"
#include "tree/file_types.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

constexpr const char* whole_file = "all";

const RunnerConfig& require_runner(const Config& config, const std::string& file) {
  if (const RunnerConfig* runner = config.runner_of(file)) return *runner;
  throw Error(fmt::format("no runner in {} takes {} any more", config_file, file), "add one: " + runner_example(file));
}

std::string stem_of(const std::string& file) { return fs::path(file).stem(); }

/// "Cart" for shop.Cart$Inner.
std::string class_of(const ReportedCase& one) {
  const std::string outer = one.classname.substr(0, one.classname.find('$'));
  return outer.substr(outer.find_last_of(".\\") + 1);
}

/// `stems` are those of the runner's files. A case whose class is named after one belongs to that file alone.
bool is_case_of(const ReportedCase& one, const TestRef& test, const std::set<std::string>& stems) {
  if (stems.contains(class_of(one)) && class_of(one) != stem_of(test.file)) return false;
  if (test.name == whole_file || test.name == join(one.path, " ")) return true;
  if (!contains(one.classname + "." + join(one.path, "."), test.name.substr(test.name.rfind('.') + 1))) return false;
  const RE2 whole_name("(^|[^\\w])" + RE2::QuoteMeta(test.name) + R"(($|[\[({/]))", RE2::Latin1);
  return std::ranges::any_of(Strings{one.path.back(), join(one.path, "."), one.classname + "." + one.path.back()},
                             [&](const std::string& name) { return RE2::PartialMatch(name, whole_name); });
}

/// The rows of a parametrized test are numbered, so they count as one test. Gradle puts "()" after a name.
std::string without_row(std::string name) {
  static const RE2 row(R"re((\w)((\([^()]*\)|\{[^{}]*\})?(\[\d+.*\])?| with data set .*)$)re", RE2::Latin1);
  RE2::Replace(&name, row, R"(\1)");
  return name;
}

/// With {stems} still in it, so that tests for which it comes out the same can share a run.
Strings argv_for(const RunnerConfig& runner, const TestRef& test) {
  Strings argv = runner.argv;
  for (auto& word : argv) word = replace_all(replace_all(word, "{file}", test.file), "{test}", test.name);
  return argv;
}

/// Holds the reporters that pawl brings for tools which have none.
const fs::path& support_folder() {
  static const fs::path folder = [] {
    for (const auto& [name, text] : embedded_files()) {
      if (name.starts_with("runners/")) write_file(scratch_folder() / name, text);
    }
    return scratch_folder() / "runners";
  }();
  return folder;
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

/// A run of TAP that dies, bails out or misses its plan has failed: as a whole, and for each case that it did not
/// reach.
void fail_unfinished(const TapReader& tap, const std::vector<TestRef>& tests, ToolRun& run) {
  std::vector<ReportedCase>& cases = run.cases.value();
  const std::string printed = last_lines(trim(run.process.err.empty() ? run.process.out : run.process.err), 6);
  const bool has_died =
      !run.process.end.clean() && !tap.has_plan() &&
      (std::ranges::count(cases, ReportedCase::Status::failed, &ReportedCase::status) == 0 || run.process.end.code > 1);
  if ((tap.problem().empty() && !has_died) || is_cut_off(run.process.end) || shows_failure_to_load(printed)) return;
  const std::string said = run.process.end.clean() ? tap.problem() : printed;
  for (const TestRef& test : tests) {
    const auto is_its = [&](const ReportedCase& one) { return is_case_of(one, test, {}); };
    if (test.name == whole_file || std::ranges::none_of(cases, is_its))
      cases.push_back({{test.name}, ReportedCase::Status::failed, said, said});
  }
}

ToolRun run_runner(const ToolSite& site, const RunnerConfig& runner, const std::vector<TestRef>& tests,
                   const std::set<std::string>& all_stems, const TestJob& job) {
  if (tests.front().name == whole_file && contains(join(runner.argv, " "), "{test}"))
    throw Error(fmt::format("the runner '{}' runs one test at a time", runner.name), "name the test as FILE::NAME");
  for (const auto& report : find_reports(site.copy.root(), runner.junit)) fs::remove(report);
  std::set<std::string> stems;
  for (const TestRef& test : tests) stems.insert(stem_of(test.file));
  Strings argv = argv_for(runner, tests.front());
  for (auto& word : argv) {
    word = replace_all(word, "{stems}", join({stems.begin(), stems.end()}, ","));
    if (contains(word, "{support}")) word = replace_all(word, "{support}", support_folder().native());
    if (contains(word, "{python}")) word = replace_all(word, "{python}", find_python(site.tree).native());
  }
  Command command = site.command(argv, "", &job);
  if (runner.is_from_script) {
    command = command_from_script(site, argv.front(), tests.front().file, job);
    // The script may run in the folder of a package.
    std::ranges::replace(argv, tests.front().file, (site.copy.root() / tests.front().file).native());
    command.argv.insert(command.argv.end(), argv.begin() + 1, argv.end());
  }
  TapReader tap;
  if (runner.reads_tap) command.each_line = [&](const std::string& line) { tap.read(line); };
  ToolRun run{pawl::run(command)};
  if (runner.is_from_script) run.folder = command.cwd.lexically_relative(site.copy.root());
  if (!runner.has_report()) return run;
  std::vector<ReportedCase>& cases = run.cases.emplace(tap.cases());
  if (runner.reads_tap) fail_unfinished(tap, tests, run);
  for (const auto& report : find_reports(site.copy.root(), runner.junit)) append(cases, read_junit(read_file(report)));
  // The file says which class it is, and the suites around it may be named after paths.
  for (ReportedCase& one : cases) {
    if (all_stems.contains(class_of(one))) one.path = {one.path.back()};
  }
  return run;
}

class RunnerReader : public WholeFiles {
 public:
  explicit RunnerReader(const Config& config) : config_{.runners = config.runners} {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override {
    return config_.runner_of(file) != nullptr;
  }
  [[nodiscard]] bool recognizes(const std::string& file, const std::string& text) const override {
    const RunnerConfig& runner = *config_.runner_of(file);
    return !runner.is_in_product && runner.finds_tests_in(text);
  }
  [[nodiscard]] std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const override {
    const RunnerConfig* runner = config_.runner_of(given.file);
    return runner != nullptr && runner->lists_cases() && !runner->junit.empty() ? without_row(given.name) : given.name;
  }
  [[nodiscard]] bool is_test_file(const Workspace& /*tree*/, const std::string& /*file*/) const override {
    return true;
  }
  [[nodiscard]] bool is_whole_file(const TestRef& test) const override { return test.name == whole_file; }

  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override {
    return is_whole_file(test) ? 0 : text.find(test.short_name());
  }

  std::vector<ListedTest> list_tests(const std::string& file, const std::string& text) override {
    const std::string hash = hash_of_tests(file, text);
    return {{whole_file, hash, hash}};
  }

 private:
  [[nodiscard]] std::string hash_of_tests(const std::string& file, const std::string& text) const override {
    const RunnerConfig* runner = config_.runner_of(file);
    if (runner == nullptr || !runner->is_in_product) return WholeFiles::hash_of_tests(file, text);
    const auto has_tests = [&](const std::string& paragraph) { return runner->finds_tests_in(paragraph); };
    // The code that follows a docstring is no part of its last example.
    const Strings paragraphs = split(replace_all(clean_text(text), R"(""")", "\n\n"), "\n\n");
    return short_hash(join(where(paragraphs, has_tests), "\n"));
  }

  Config config_;
};

class ConfiguredRunners : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] std::vector<TestSpec> suites(const Workspace& tree, const std::string& file) const override {
    const RunnerConfig* runner = tree.config.runner_of(file);
    if (runner == nullptr || !runner->lists_cases() || !runner->finds_tests_in(tree.state(file).bytes)) return {};
    return {{.kind = "command", .framework = "runner", .test = {file, whole_file}}};
  }

  [[nodiscard]] Lack lacks_name(const Signature& failure) const override {
    static const RE2 absent(
        "Undefined subroutine|Can't locate object method|Call to undefined|uninitialized constant|command not found"
        "|undefined (local variable or )?method|is not a (function|constructor)|NameError|ImportError"
        "|module \\S+ has no attribute|unexpected keyword argument",
        RE2::Latin1);
    return RE2::PartialMatch(failure.message, absent) && !contains(failure.message, " for nil") ? Lack::maybe
                                                                                                : Lack::no;
  }

  [[nodiscard]] bool is_build_file(const Workspace& tree, const TestSpec& regression,
                                   const std::string& file) const override {
    const RunnerConfig* runner = tree.config.runner_of(regression.test.file);
    const bool is_run = runner != nullptr && (runs_script(runner->build, file) || runs_script(runner->argv, file));
    // A script that holds the bug is the product, whoever runs it.
    const bool was_fixed = std::ranges::count(regression.proof.undo, file, &Hunk::file) > 0;
    return !was_fixed && (is_build_script(file) || lists_dependencies(file) || is_run);
  }

 protected:
  [[nodiscard]] Setup setup_of(const Workspace& tree, const TestRef& test) const override {
    const RunnerConfig* runner = tree.config.runner_of(test.file);
    if (runner == nullptr) return {"/" + test.file};
    const bool builds = !runner->build.empty();
    if (runner->is_from_script && !builds && package_that_builds(tree, test.file))
      return {runner->name, {{Ignored::omit, false}, {Ignored::omit, true, true}}};
    return {runner->name, {{runner->sees_ignored_files && !builds ? Ignored::keep : Ignored::omit, builds}}};
  }

  /// Nothing says that two runs of a project's own command can share a folder, so they take turns.
  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override {
    const RunnerConfig& runner = require_runner(site.tree.config, all.front().file);
    // The tests are part of what is built, so any change makes it stale.
    if (site.builds && runner.build.empty()) {
      build_package(site, package_that_builds(site.tree, all.front().file).value());
    } else if (site.builds) {
      build_once(site.copy, compact_json(runner.build) + site.copy.generation(), [&] {
        run_build(site.copy, runner.name,
                  {.argv = runner.build, .env = {{"PATH", path_with_caching_compilers(site.tree, site.copy)}}});
      });
    }
    std::set<std::string> stems;
    for (const auto& file : runner.junit.empty() ? Strings() : site.tree.files()) {
      if (site.tree.config.runner_of(file) == &runner) stems.insert(stem_of(file));
    }
    return {.run = [&, stems](const std::vector<TestRef>& tests,
                              const TestJob& job) { return run_runner(site, runner, tests, stems, job); },
            .owns = [stems](const TestRef& test, const ReportedCase& one) { return is_case_of(one, test, stems); },
            .company = [&](const TestRef& test) { return compact_json(argv_for(runner, test)); },
            .runs_whole_files = !contains(join(runner.argv, " "), "{test}")};
  }
};

}  // namespace

std::unique_ptr<Framework> make_configured_runners(const TestReader& reader) {
  return std::make_unique<ConfiguredRunners>(reader);
}

std::unique_ptr<TestReader> make_runner_reader(const Config& config) { return std::make_unique<RunnerReader>(config); }

}  // namespace pawl
