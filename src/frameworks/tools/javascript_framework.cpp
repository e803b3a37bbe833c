#include "frameworks/tools/javascript_framework.hpp"

#include <re2/re2.h>

#include <map>
#include <set>

#include "base/json.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/javascript_outline.hpp"
#include "frameworks/tools/javascript_tools.hpp"

namespace pawl {
namespace {

/// Tells which test of a file a reported case belongs to.
class CaseOwners {
 public:
  CaseOwners(const std::vector<TestRef>& wanted, const std::vector<TestOutline::Test>& all) {
    for (const auto& test : all) {
      if (!contains(test.name, "*")) spelled_out_.insert(test.name);
    }
    for (const auto& test : wanted) {
      Strings titles = split(test.name, title_separator);
      for (auto& title : titles) title = title_pattern(title);
      patterns_.try_emplace(test.name, join(titles, title_separator) + "(?s: > .*)?", RE2::Latin1);
    }
  }

  /// A computed title does not stand for a test whose title is spelled out.
  [[nodiscard]] bool owns(const std::string& test, const ReportedCase& one) const {
    std::string name;
    for (const auto& title : contains(test, "*") ? one.path : Strings()) {
      name += (name.empty() ? "" : title_separator) + title;
      if (spelled_out_.contains(name)) return false;
    }
    return RE2::FullMatch(join(one.path, title_separator), patterns_.at(test));
  }

 private:
  std::set<std::string> spelled_out_;
  std::map<std::string, RE2> patterns_;
};

}  // namespace

JavaScriptTests::Lack JavaScriptTests::lacks_name(const Signature& failure) const {
  return failure.type == "TypeError" && contains(failure.message, "is not a ") ? Lack::maybe : Lack::no;
}

bool JavaScriptTests::is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                    const std::string& file) const {
  static const RE2 settings(
      R"((^|/)(package\.json|\.babelrc|\.mocharc\.\w+|\.swcrc|tsconfig[^/]*\.json|(jest|vitest|vite|babel)[.-][^/]*|setupTests\.\w+)$)");
  return RE2::PartialMatch(file, settings);
}

JavaScriptTests::Setup JavaScriptTests::setup_of(const Workspace& tree, const TestRef& test) const {
  Setup setup{nearest_folder_with(tree, test.file, "package.json").value_or("")};
  if (package_that_builds(tree, test.file))
    setup.copy_kinds = {{Ignored::omit, false}, {Ignored::omit, true, true}, {Ignored::keep, true, true}};
  return setup;
}

Driver JavaScriptTests::prepare(const ToolSite& site, const std::vector<TestRef>& all) const {
  if (site.builds) {
    require_known_tool(site.tree, all.front().file);  // No build would mend that.
    build_package(site, package_that_builds(site.tree, all.front().file).value());
  }
  const auto owners = std::make_shared<std::map<std::string, CaseOwners>>();
  for (const auto& [file, positions] : group_by(all, [](const TestRef& test) { return test.file; })) {
    const std::string text = site.tree.read(file).value_or("");
    owners->try_emplace(file, pick(all, positions), outline_javascript(BracedSource(Dialect::javascript, text)).tests);
  }
  const auto run_tests = [&site](const std::vector<TestRef>& tests, const TestJob& job) {
    Strings names;
    for (const auto& test : tests) names.push_back(test.name);
    return run_javascript(site, tests.front().file, names, job);
  };
  return {run_tests,
          [owners](const TestRef& test, const ReportedCase& one) { return owners->at(test.file).owns(test.name, one); },
          [](const TestRef& test) { return test.file; }, runs_files_in_turn(site.tree, all.front().file)};
}

std::unique_ptr<Framework> make_javascript_framework(const TestReader& reader) {
  return std::make_unique<JavaScriptTests>(reader);
}

}  // namespace pawl
