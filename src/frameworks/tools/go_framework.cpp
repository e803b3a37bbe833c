#include <re2/re2.h>
#include <set>

#include "base/json.hpp"
#include "base/paths.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/tools/tool_framework.hpp"

namespace pawl {
namespace {

using Status = ReportedCase::Status;

/// A parent has passed only if some subtest did, and has a failure of its own only if it printed one.
void fold_subtests(std::vector<ReportedCase>& cases) {
  static const RE2 own_failure(R"((?m)^\s+\S+\.go:\d+: |^panic: )", RE2::Latin1);
  std::map<std::string, std::set<Status>> below;
  std::vector<ReportedCase> folded;
  for (auto& one : cases) {
    const std::set<Status>& parts = below[one.path.front()];
    if (one.status == Status::passed && parts == std::set{Status::skipped}) one.status = Status::skipped;
    for (const auto& parent : folders_above(one.path.front())) below[parent].insert(one.status);
    const bool is_part_to_blame =
        parts.contains(one.status) && one.status != Status::passed && one.status != Status::skipped;
    if (!is_part_to_blame || RE2::PartialMatch(one.output, own_failure)) folded.push_back(std::move(one));
  }
  cases = std::move(folded);
}

/// Reads the events of `go tool test2json`, and puts what the program printed in their place. Subtests come first.
std::vector<ReportedCase> read_go_events(Completed& done) {
  // Before Go 1.20, a result gets no event if it follows output that has no line end.
  static const RE2 late_result(R"(\S\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)\n$)", RE2::Latin1);
  static const RE2 example_output(R"((?s)\n(got:\n.*)\nwant)", RE2::Latin1);
  std::map<std::string, std::string> printed;
  std::vector<std::pair<std::string, Status>> results;
  Strings running;
  for (const auto& line : split_lines(std::exchange(done.out, ""))) {
    const Json event = try_parse_json(line).value_or(Json::object());
    std::string name = optional_text(event, "Test");
    std::string action = optional_text(event, "Action");
    const std::string output = optional_text(event, "Output");
    done.out += output;
    printed[name] += output;
    if (RE2::PartialMatch(output, late_result, &action, &name)) action = slug(action);
    if (action == "run") running.push_back(name);
    if (is_one_of(action, {"pass", "fail", "skip"}) && std::erase(running, name) > 0)
      results.emplace_back(name, action == "pass"   ? Status::passed
                                 : action == "fail" ? Status::failed
                                                    : Status::skipped);
  }
  for (auto name = running.rbegin(); name != running.rend(); ++name) results.emplace_back(*name, Status::running);
  std::vector<ReportedCase> cases;
  cases.reserve(results.size());
  for (const auto& [name, status] : results) {
    std::string got;
    if (name.starts_with("Example")) RE2::PartialMatch(printed[name], example_output, &got);
    cases.push_back({{name}, status, printed[name], replace_all(got, "\n", " "), !contains(name, "/")});
  }
  fold_subtests(cases);
  return cases;
}

class GoTests : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                   const std::string& file) const override {
    return is_one_of(fs::path(file).filename().native(), {"go.mod", "go.sum", "go.work"});
  }

 protected:
  [[nodiscard]] Setup setup_of(const Workspace& /*tree*/, const TestRef& test) const override {
    return {fs::path(test.file).parent_path()};
  }

  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override {
    const fs::path folder = fs::path(all.front().file).parent_path();
    const fs::path program = site.copy.folder() / "go.test";
    fs::remove(program);
    Strings build{"go", "test", "-c", "-vet=off", "-o", program, "."};
    // A plain run leaves out the debugger's tables too, which take half the time of linking.
    if (!contains(env_value("GOFLAGS"), "ldflags")) build.insert(build.begin() + 2, "-ldflags=-s -w");
    std::ignore = site.build(site.command(build, folder));
    const auto run_tests = [=, &site](const std::vector<TestRef>& tests, const TestJob& job) {
      Strings names;
      for (const auto& test : tests) names.push_back(test.name);
      const std::string filter = "-test.run=^(" + join(names, "|") + ")$";
      ToolRun run{
          pawl::run(site.command({"go", "tool", "test2json", program, "-test.v", filter}, folder, &job)), {}, folder};
      run.cases = read_go_events(run.process);
      return run;
    };
    return {run_tests, [](const TestRef& test, const ReportedCase& one) {
              return split(one.path.front(), "/").front() == test.name;
            }};
  }
};

}  // namespace

std::unique_ptr<Framework> make_go_framework(const TestReader& reader) { return std::make_unique<GoTests>(reader); }

}  // namespace pawl
