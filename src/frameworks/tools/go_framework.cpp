#include <re2/re2.h>
#include <set>

#include "base/child.hpp"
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

/// Reads the events of `go tool test2json` as they come.
class GoEvents {
 public:
  void read(const std::string& line) {
    // Before Go 1.20, a result gets no event if it follows output that has no line end.
    static const RE2 late_result(R"(\S\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)\n$)", RE2::Latin1);
    const Json event = try_parse_json(line).value_or(Json::object());
    std::string name = optional_text(event, "Test");
    std::string action = optional_text(event, "Action");
    const std::string output = optional_text(event, "Output");
    all_.add(output);
    printed_[name].add(output);
    if (RE2::PartialMatch(output, late_result, &action, &name)) action = slug(action);
    if (action == "run") running_.push_back(name);
    if (!is_one_of(action, {"pass", "fail", "skip"}) || std::erase(running_, name) == 0) return;
    results_.emplace_back(name, action == "pass"   ? Status::passed
                                : action == "fail" ? Status::failed
                                                   : Status::skipped);
    if (action == "pass") printed_.erase(name);
  }

  /// Subtests come first. Puts what the program printed in place of the events.
  std::vector<ReportedCase> finish(Completed& done) {
    static const RE2 example_output(R"((?s)\n(got:\n.*)\nwant)", RE2::Latin1);
    done.out = all_.take();
    for (auto name = running_.rbegin(); name != running_.rend(); ++name) results_.emplace_back(*name, Status::running);
    std::vector<ReportedCase> cases;
    cases.reserve(results_.size());
    for (const auto& [name, status] : results_) {
      const std::string printed = printed_[name].take();
      std::string got;
      if (name.starts_with("Example")) RE2::PartialMatch(printed, example_output, &got);
      cases.push_back({{name}, status, printed, replace_all(got, "\n", " "), !contains(name, "/")});
    }
    fold_subtests(cases);
    return cases;
  }

 private:
  BoundedOutput all_;
  std::map<std::string, BoundedOutput> printed_;
  std::vector<std::pair<std::string, Status>> results_;
  Strings running_;
};

bool has_race_detector() { return env_value("CGO_ENABLED") != "0" && find_program("gcc"); }

/// Whether the project's makefile or CI runs its tests under the race detector, and this machine can.
bool tests_for_races(const Workspace& tree) {
  static const RE2 says_how(R"((^|/)(GNUm|[Mm])akefile$|^\.(github/workflows/|gitlab-ci|circleci/))", RE2::Latin1);
  static const RE2 race(R"((?m)^[^#\n]*\btest\b.* -race\b)", RE2::Latin1);
  return has_race_detector() && std::ranges::any_of(tree.files(), [&](const std::string& file) {
           return RE2::PartialMatch(file, says_how) && RE2::PartialMatch(tree.state(file).bytes, race);
         });
}

class GoTests : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] bool is_build_file(const Workspace& /*tree*/, const TestSpec& /*regression*/,
                                   const std::string& file) const override {
    return is_one_of(fs::path(file).filename().native(), {"go.mod", "go.sum", "go.work"});
  }

  [[nodiscard]] std::string detector_for(const Workspace& tree, const std::string& code) const override {
    static const RE2 concurrent(R"(\bgo\s+[\w.]+\(|\b(sync|atomic)\.|Lock\(|\.(Parallel|Go)\()", RE2::Latin1);
    return RE2::PartialMatch(code, concurrent) && has_race_detector() && !tests_for_races(tree) ? "thread" : "";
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
    if (site.detector == "thread" || tests_for_races(site.tree)) build.insert(build.begin() + 2, "-race");
    std::ignore = site.build(site.command(build, folder));
    const auto run_tests = [=, &site](const std::vector<TestRef>& tests, const TestJob& job) {
      Strings names;
      for (const auto& test : tests) names.push_back(test.name);
      const std::string filter = "-test.run=^(" + join(names, "|") + ")$";
      Command command = site.command({"go", "tool", "test2json", program, "-test.v", filter}, folder, &job);
      GoEvents events;
      command.each_line = [&](const std::string& line) { events.read(line); };
      ToolRun run{pawl::run(command), {}, folder};
      run.cases = events.finish(run.process);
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
