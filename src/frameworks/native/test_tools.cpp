#include "frameworks/native/test_tools.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/json.hpp"
#include "build/wrapped_tree.hpp"
#include "failure/run_environment.hpp"
#include "frameworks/native/native_framework.hpp"

namespace pawl {

namespace {

/// CTest fails a test that is to fail if a signal ends it, and a sanitizer turns the signal into an exit code.
void fail_crashes(const Program& program, std::vector<ReportedCase>& cases) {
  for (auto& one : cases) {
    const auto report = is_in(one.path.back(), program.inverted_tests) ? read_failure_report(one.output) : std::nullopt;
    if (report && report->detector != "leak" &&
        is_in(report->kind, std::array{FailureKind::sanitizer, FailureKind::signal, FailureKind::assertion}))
      one.status = ReportedCase::Status::failed;
  }
}

std::vector<ReportedCase> run_ctest(const Program& program, const Strings& wanted, Command& command, Completed& done) {
  constexpr std::size_t longest_pattern = 10'000;
  const TempDir scratch;
  Strings names = wanted;
  for (auto& name : names) RE2::GlobalReplace(&name, R"(([\\^$.|?*+()\[\]]))", R"(\\\1)");
  const std::string pattern = "^(" + join(names, "|") + ")$";
  command.argv = {"ctest",
                  "--tests-regex",
                  pattern.size() < longest_pattern ? pattern : ".",
                  "--output-junit",
                  scratch.path() / "report.xml",
                  "--test-output-size-passed",
                  "65536"};
  command.cwd = program.build;
  done = run(command);
  std::vector<ReportedCase> cases = read_junit(try_read_file(scratch.path() / "report.xml").value_or(""));
  for (auto& one : cases) one = {{one.path.back()}, one.status, one.output};
  fail_crashes(program, cases);
  return cases;
}

/// The name and the suite of a test. The suite is "" unless it tells two tests apart.
std::pair<std::string, std::string> in_mesons_words(const Program& program, const std::string& test) {
  return program.namesakes.contains(test) ? program.namesakes.at(test) : std::pair(test, std::string());
}

std::vector<ReportedCase> run_meson(const Program& program, const Strings& names, Command& command, Completed& done) {
  command.cwd = program.root / meson_folder;
  const fs::path log = command.cwd / "meson-logs/pawl.json";
  fs::remove(log);
  command.argv = {"meson", "test", "--no-rebuild", "--num-processes", "1", "--logbase", "pawl"};
  const bool runs_all = names.size() == program.tests.size() && program.role == ProgramSpec::Role::suite;
  for (const auto& name : runs_all ? Strings() : names) command.argv.push_back(in_mesons_words(program, name).first);
  done = run(command);
  std::vector<ReportedCase> cases;
  for (const auto& line : split_lines(try_read_file(log).value_or(""))) {
    const Json test = try_parse_json(line).value_or(Json::object());
    const std::string result = optional_text(test, "result");
    // The log puts the project and the suites in front of the name, in a form that differs between versions.
    const std::string logged = optional_text(test, "name");
    const auto fit = [&](const std::string& label) -> std::size_t {
      const auto [name, suite] = in_mesons_words(program, label);
      if (logged != name && !logged.ends_with(" / " + name) && !logged.ends_with(":" + name)) return 0;
      return name.size() + (contains(logged.substr(0, logged.size() - name.size()), suite) ? suite.size() : 0);
    };
    const std::string name = std::ranges::max(program.tests, {}, fit);
    cases.push_back({{fit(name) > 0 ? name : logged},
                     is_one_of(result, {"OK", "EXPECTEDFAIL"}) ? ReportedCase::Status::passed
                     : result == "SKIP"                        ? ReportedCase::Status::skipped
                                                               : ReportedCase::Status::failed,
                     optional_text(test, "stdout") + "\n" + optional_text(test, "stderr")});
  }
  return cases;
}

bool asks_for(const Program& program, const TestRef& test, const std::string& name) {
  if (program.role != ProgramSpec::Role::suite) return is_in(name, program.tests);
  return test.name == all_registered || test.name == name || test.name == in_mesons_words(program, name).first;
}

ToolRun run_with_test_tool(const Program& program, const std::vector<TestRef>& tests, const TestJob& job,
                           bool checks_leaks) {
  const bool is_meson = program.test_tool == Program::TestTool::meson;
  if (program.tests.empty()) {
    const bool is_suite = program.role == ProgramSpec::Role::suite;
    throw Error(
        std::string(is_meson ? "Meson" : "CTest") + (is_suite ? " has no tests" : " has no test that runs the program"),
        "give it one, or add a runner to pawl.json: " + runner_example(tests.front().file));
  }
  const Strings names = where(program.tests, [&](const std::string& name) {
    return std::ranges::any_of(tests, [&](const TestRef& test) { return asks_for(program, test, name); });
  });
  ToolRun run{{}, std::vector<ReportedCase>(), is_meson ? meson_folder : ""};
  if (names.empty()) return run;
  Command command{.env = sanitizer_environment(true), .limit = job.limit};
  if (!checks_leaks) command.env["LSAN_OPTIONS"] = "detect_leaks=0";
  command.env.merge(steady_environment(job.seed));
  command.env.insert(
      {{"CTEST_*", std::nullopt}, {"CK_*", std::nullopt}, {"GTEST_*", std::nullopt}, {"PWD", std::nullopt}});
  std::vector<ReportedCase> cases = (is_meson ? run_meson : run_ctest)(program, names, command, run.process);
  for (auto& one : cases) one.output = replace_all(one.output, program.root.native() + "/", "");
  run.cases = std::move(cases);
  run.lost_report = is_cut_off(run.process.end);
  return run;
}

}  // namespace

Driver test_tool_driver(const Program& program, bool checks_leaks) {
  return {
      .run = [&, checks_leaks](const std::vector<TestRef>& tests,
                               const TestJob& job) { return run_with_test_tool(program, tests, job, checks_leaks); },
      .owns = [&](const TestRef& test, const ReportedCase& one) { return asks_for(program, test, one.path.back()); },
      .isolates = true};
}

}  // namespace pawl
