#include <algorithm>

#include "base/paths.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/javascript_framework.hpp"
#include "frameworks/tools/javascript_outline.hpp"
#include "frameworks/tools/javascript_tools.hpp"
#include "frameworks/tools/npm_scripts.hpp"

namespace pawl {
namespace {

constexpr const char* all_tests = "*";

/// A test's name is the file that makes it, from the project's root, and then its outermost title.
std::pair<std::string, std::string> maker_and_title(const TestRef& test) {
  const std::size_t end = test.name.find(title_separator);
  if (end == std::string::npos) return {"", all_tests};
  return {test.name.substr(0, end), test.name.substr(end + std::string_view(title_separator).size())};
}

/// The files that the scripts of the package around `file` give to a test tool, though no test stands in them.
Strings makers_around(const Workspace& tree, const std::string& file) {
  const auto folder = nearest_folder_with(tree, file, "package.json");
  if (!folder) return {};
  const Json package = read_package(tree, *folder);
  return where(tree.files(), [&](const std::string& one) {
    if (dialect_of(one) != Dialect::javascript || (!folder->empty() && !is_below(one, *folder))) return false;
    const auto calls = find_tool_calls(package, folder->empty() ? one : one.substr(folder->size() + 1));
    return std::ranges::any_of(calls, &ToolCall::lists_file) &&
           outline_javascript(BracedSource(Dialect::javascript, tree.state(one).bytes)).tests.empty();
  });
}

ToolRun run_titles(const ToolSite& site, const std::string& maker, const Strings& titles, const TestJob& job) {
  ToolRun run = run_javascript(site, maker, titles, job);
  for (auto& one : run.cases.value()) {
    if (!one.path.empty()) one.path.front().insert(0, maker + title_separator);
  }
  return run;
}

/// One report of all their tests, by the names under which those can be run.
ToolRun run_all(const ToolSite& site, const Strings& makers, const TestJob& job) {
  ToolRun all{{}, std::vector<ReportedCase>()};
  for (const auto& maker : makers) {
    ToolRun run = run_titles(site, maker, {all_tests}, job);
    for (auto& one : run.cases.value()) one.path.resize(1);
    append(all.cases.value(), run.cases.value());
    run.process.seconds += all.process.seconds;
    if (&maker == makers.data() || all.process.end.clean()) all.process = std::move(run.process);
  }
  return all;
}

class ComputedTests : public JavaScriptTests {
 public:
  using JavaScriptTests::JavaScriptTests;

  [[nodiscard]] std::vector<TestSpec> suites(const Workspace& tree, const std::string& file) const override {
    if (makers_around(tree, file).empty()) return {};
    return {{.kind = "command", .framework = "computed", .test = {file, all_tests}}};
  }

 protected:
  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override {
    if (site.builds) build_package(site, package_that_builds(site.tree, all.front().file).value());
    const auto run_tests = [&site](const std::vector<TestRef>& tests, const TestJob& job) {
      const std::string maker = maker_and_title(tests.front()).first;
      if (maker.empty()) return run_all(site, makers_around(site.tree, tests.front().file), job);
      if (!site.tree.read(maker)) throw Error(maker + " is gone, which made the test", "restore it");
      Strings titles;
      for (const auto& test : tests) titles.push_back(maker_and_title(test).second);
      return run_titles(site, maker, titles, job);
    };
    const auto owns = [](const TestRef& test, const ReportedCase& one) {
      return test.name == all_tests || (!one.path.empty() && one.path.front() == test.name);
    };
    return {run_tests, owns, [](const TestRef& test) { return maker_and_title(test).first; }};
  }
};

}  // namespace

std::unique_ptr<Framework> make_computed_tests(const TestReader& reader) {
  return std::make_unique<ComputedTests>(reader);
}

}  // namespace pawl
