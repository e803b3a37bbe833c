#include <fmt/format.h>
#include <re2/re2.h>

#include "base/json.hpp"
#include "base/paths.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/javascript_outline.hpp"

namespace pawl {
namespace {

/// The report that Jest writes, and Vitest in its image.
std::vector<ReportedCase> read_jest_report(const std::string& text, Completed& done) {
  std::vector<ReportedCase> cases;
  for (const Json& file : try_parse_json(text).value_or(Json::object()).value("testResults", Json::array())) {
    done.err += "\n" + optional_text(file, "message");
    for (const Json& test : file.value("assertionResults", Json::array())) {
      const std::string status = test.at("status");
      ReportedCase& one = cases.emplace_back(ReportedCase{test.at("ancestorTitles")});
      std::erase(one.path, "");
      one.path.push_back(test.at("title"));
      one.status = status == "passed"   ? ReportedCase::Status::passed
                   : status == "failed" ? ReportedCase::Status::failed
                                        : ReportedCase::Status::skipped;
      for (const Json& message : test.at("failureMessages")) one.output += message.get<std::string>() + "\n";
    }
  }
  return cases;
}

/// The command for the tests of one file. {report} and {pattern} are left to be filled in.
struct JavaScriptTool {
  Strings argv;
  bool is_node = false;
};

JavaScriptTool choose_tool(const ToolSite& site, const std::string& file, const std::string& package) {
  const std::string text = site.tree.read(file).value_or("");
  const std::string path = site.copy.root() / file;
  std::string settings;
  std::string script;
  for (const auto& folder : folders_above(file)) {
    const std::string manifest = (fs::path(folder) / "package.json").native();
    const Json json = parse_json(site.tree.read(manifest).value_or("{}"), manifest);
    const Json scripts = json.value("scripts", Json::object());
    if (folder == package) script = optional_text(scripts, "test");
    settings += compact_json({scripts, json.value("devDependencies", Json()), json.value("dependencies", Json())});
  }
  if (contains(text, "node:test")) {
    static const RE2 option(
        R"((--(?:import|require|loader|conditions|experimental-loader))[= ]([^\s'"]+)|(--experimental-(?:strip|transform|vm|test-module)[\w-]+))");
    JavaScriptTool node{{"node"}, true};
    re2::StringPiece rest(script);
    for (std::string name, value, flag; RE2::FindAndConsume(&rest, option, &name, &value, &flag);)
      node.argv.push_back(flag.empty() ? fmt::format("{}={}", name, value) : flag);
    append(node.argv, Strings{"--test-reporter=junit", "--test-reporter-destination={report}",
                              "--test-name-pattern={pattern}", path});
    return node;
  }
  const auto installed = [&](const std::string& name) -> std::string {
    for (const auto& folder : folders_above(site.tree.from_top(file))) {
      const fs::path program = site.copy.folder() / "tree" / folder / "node_modules/.bin" / name;
      if (fs::exists(program)) return program;
    }
    throw Error(name + " is not in node_modules", "install the project's dependencies");
  };
  if (contains(text, "vitest") || (contains(settings, "vitest") && !contains(script, "jest")))
    return {{installed("vitest"), "run", path, "--reporter=json", "--outputFile={report}", "--coverage.enabled=false",
             "--testNamePattern={pattern}"}};
  if (contains(settings, "jest")) {
    Strings argv{installed("jest"),  "--ci",        "--json",           "--outputFile={report}",
                 "--coverage=false", "--runInBand", "--watchman=false", "--testNamePattern={pattern}",
                 "--runTestsByPath", path};
    if (contains(settings, "--experimental-vm-modules"))
      argv.insert(argv.begin(), {"node", "--experimental-vm-modules"});
    return {argv};
  }
  throw Error(fmt::format("pawl knows node:test, Vitest and Jest, and {} uses another framework{}", file,
                          script.empty() ? "" : ": " + script),
              "add a runner to pawl.json: " + runner_example(file));
}

class JavaScriptTests : public BracedFramework {
 public:
  JavaScriptTests() : BracedFramework(Dialect::javascript, title_separator) {}

  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const override {
    return tree.config.layout.is_test_side(file) && BracedFramework::is_test_file(tree, file);
  }

  [[nodiscard]] Lack lacks_name(const Signature& failure) const override {
    return failure.type == "TypeError" && contains(failure.message, "is not a ") ? Lack::maybe : Lack::no;
  }

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const Manifest& /*regression*/,
                                   const std::string& file) const override {
    static const RE2 settings(
        R"((^|/)(package\.json|\.babelrc|\.swcrc|tsconfig[^/]*\.json|(jest|vitest|vite|babel)[.-][^/]*|setupTests\.\w+)$)");
    return RE2::PartialMatch(file, settings);
  }

  std::optional<std::string> ambient_meaning(const std::string& file, const std::string& text) override {
    auto package = file.ends_with("package.json") ? try_parse_json(text) : std::nullopt;
    if (!package || !package->is_object()) return BracedFramework::ambient_meaning(file, text);
    package->erase("version");
    return compact_json(*package);
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& /*file*/, const BracedSource& source) const override {
    return outline_javascript(source);
  }

  [[nodiscard]] bool are_neighbours(const std::string& one, const std::string& other) const override {
    return one == other;
  }

  [[nodiscard]] RunOne prepare(const ToolSite& site, const std::string& file) const override {
    const std::string package = nearest_folder_with(site.tree, file, "package.json").value_or("");
    const JavaScriptTool tool = choose_tool(site, file, package);
    return [=, &site](const TestJob& job) {
      const TempDir scratch;
      Strings titles = split(job.regression->test.name, title_separator);
      for (auto& title : titles) title = title_pattern(title);
      const std::string pattern = "^" + (tool.is_node ? titles.back() : join(titles, " ")) + "$";
      Strings argv = tool.argv;
      for (auto& word : argv)
        word = replace_all(replace_all(word, "{report}", (scratch.path() / "report").native()), "{pattern}", pattern);
      ToolRun run{pawl::run(site.command(argv, package, &job)), {}, package};
      const std::string report = try_read_file(scratch.path() / "report").value_or("");
      run.cases = tool.is_node ? read_junit(report) : read_jest_report(report, run.process);
      const RE2 wanted(join(titles, title_separator) + "( > .*)?", RE2::Latin1);
      std::erase_if(*run.cases,
                    [&](const ReportedCase& one) { return !RE2::FullMatch(join(one.path, title_separator), wanted); });
      return run;
    };
  }
};

}  // namespace

std::unique_ptr<Framework> make_javascript_framework() { return std::make_unique<JavaScriptTests>(); }

}  // namespace pawl
