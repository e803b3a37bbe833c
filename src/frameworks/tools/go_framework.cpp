#include <re2/re2.h>
#include <set>

#include "base/json.hpp"
#include "frameworks/tools/braced_framework.hpp"
#include "frameworks/tools/frameworks.hpp"

namespace pawl {
namespace {

/// Reads the events of `go tool test2json`, and puts what the program printed in their place.
std::vector<ReportedCase> read_go_events(Completed& done, const std::string& test) {
  std::map<std::string, std::string> printed;
  std::vector<ReportedCase> cases;
  for (const auto& line : split_lines(std::exchange(done.out, ""))) {
    const Json event = try_parse_json(line).value_or(Json::object());
    const std::string name = optional_text(event, "Test");
    const std::string action = optional_text(event, "Action");
    done.out += optional_text(event, "Output");
    printed[name] += optional_text(event, "Output");
    if (split(name, "/").front() != test) continue;
    if (action == "fail") cases.push_back({{name}, ReportedCase::Status::failed, printed[name]});
    if (action == "pass" && name == test) cases.push_back({{name}});
  }
  // A panic outside the test's goroutine, or log.Fatal(), ends the program before it can report.
  if (cases.empty() && printed.contains(test) && !done.end.clean())
    cases.push_back({{test}, ReportedCase::Status::failed, done.out});
  return cases;
}

class GoTests : public BracedFramework {
 public:
  GoTests() : BracedFramework(Dialect::go, "/") {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return file.ends_with("_test.go"); }

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const Manifest& /*regression*/,
                                   const std::string& file) const override {
    return is_one_of(fs::path(file).filename().native(), {"go.mod", "go.sum", "go.work"});
  }

  /// Go refuses an import that nothing uses any more.
  std::string isolate(const Workspace& tree, const TestRef& test) override {
    std::string text = BracedFramework::isolate(tree, test);
    const BracedSource source(Dialect::go, text);
    const Tokens& tokens = source.tokens();
    std::set<std::string> used{"_", "."};
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      if (tokens[i] == ".") used.insert(tokens[i - 1].text);
    }
    const std::vector<Item> items = source.items();
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
      for (std::size_t i = item->end - 1; tokens[item->begin] == "import" && i > item->begin; --i) {
        static const RE2 last_name(R"re((\w+)(?:[./]v\d+)?"$)re", RE2::Latin1);
        std::string name;
        if (!RE2::PartialMatch(tokens[i].text, last_name, &name)) continue;
        const Token& before = tokens[i - 1];
        const bool has_alias = before.line == tokens[i].line &&
                               (before == "." || (before.kind == Token::Kind::word && before != "import"));
        if (used.contains(has_alias ? before.text : name)) continue;
        const std::size_t begin = has_alias ? before.begin : tokens[i].begin;
        text.replace(begin, tokens[i].begin - begin, "_ ");
      }
    }
    return text;
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& /*file*/, const BracedSource& source) const override {
    static const RE2 test_name("(Test|Fuzz)([^a-z].*)?", RE2::Latin1);
    TestOutline found;
    for (const auto& item : source.items()) {
      const bool is_function =
          item.keyword == "func" && !item.name.empty() && source.tokens()[item.begin + 1] == item.name;
      if (is_function && item.name != "TestMain" && RE2::FullMatch(item.name, test_name)) {
        found.tests.push_back({item.name, item, item.begin + 1});
      } else {
        found.others.push_back(item);
      }
    }
    return found;
  }

  [[nodiscard]] bool are_neighbours(const std::string& one, const std::string& other) const override {
    return fs::path(one).parent_path() == fs::path(other).parent_path();
  }

  [[nodiscard]] Setup setup_of(const Workspace& /*tree*/, const std::string& file) const override {
    return {fs::path(file).parent_path()};
  }

  [[nodiscard]] RunOne prepare(const ToolSite& site, const std::string& file) const override {
    const fs::path folder = fs::path(file).parent_path();
    const fs::path program = site.copy.folder() / "go.test";
    fs::remove(program);
    std::ignore = site.build(site.command({"go", "test", "-c", "-vet=off", "-o", program, "."}, folder));
    return [=, &site](const TestJob& job) {
      const std::string& name = job.regression->test.name;
      ToolRun run{pawl::run(site.command({"go", "tool", "test2json", program, "-test.v", "-test.run=^" + name + "$"},
                                         folder, &job)),
                  {},
                  folder};
      run.cases = read_go_events(run.process, name);
      return run;
    };
  }
};

}  // namespace

std::unique_ptr<Framework> make_go_framework() { return std::make_unique<GoTests>(); }

}  // namespace pawl
