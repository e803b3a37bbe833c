#include "frameworks/native/test_tools.hpp"

#include <re2/re2.h>

#include "base/json.hpp"
#include "build/wrapped_tree.hpp"
#include "failure/signing.hpp"
#include "frameworks/framework.hpp"

namespace pawl {

namespace {

std::vector<ReportedCase> run_ctest(const Program& program, Command& command, Completed& done) {
  const TempDir scratch;
  Strings names = program.tests;
  for (auto& name : names) RE2::GlobalReplace(&name, R"(([\\^$.|?*+()\[\]]))", R"(\\\1)");
  command.argv = {"ctest", "--tests-regex", "^(" + join(names, "|") + ")$", "--output-junit",
                  scratch.path() / "report.xml"};
  command.cwd = program.build;
  done = run(command);
  return read_junit(try_read_file(scratch.path() / "report.xml").value_or(""));
}

std::vector<ReportedCase> run_meson(const Program& program, Command& command, Completed& done) {
  command.cwd = program.root / meson_folder;
  const fs::path log = command.cwd / "meson-logs/pawl.json";
  fs::remove(log);
  command.argv = {"meson", "test", "--no-rebuild", "--num-processes", "1", "--logbase", "pawl"};
  append(command.argv, program.tests);
  done = run(command);
  std::vector<ReportedCase> cases;
  for (const auto& line : split_lines(try_read_file(log).value_or(""))) {
    const Json test = try_parse_json(line).value_or(Json::object());
    const std::string result = optional_text(test, "result");
    cases.push_back({{optional_text(test, "name")},
                     is_one_of(result, {"OK", "EXPECTEDFAIL"}) ? ReportedCase::Status::passed
                     : result == "SKIP"                        ? ReportedCase::Status::skipped
                                                               : ReportedCase::Status::failed,
                     optional_text(test, "stdout") + "\n" + optional_text(test, "stderr")});
  }
  return cases;
}

}  // namespace

ToolRun run_with_test_tool(const Program& program, const TestJob& job) {
  const bool is_meson = program.test_tool == Program::TestTool::meson;
  if (program.tests.empty()) {
    throw Error(std::string(is_meson ? "Meson" : "CTest") + " has no test that runs the program",
                "give it one, or add a runner to pawl.json: " + runner_example(job.regression->test.file));
  }
  Command command{.env = sanitizer_environment(true), .limit = job.limit};
  command.env.merge(steady_environment(job.seed));
  command.env.insert(
      {{"CTEST_*", std::nullopt}, {"CK_*", std::nullopt}, {"GTEST_*", std::nullopt}, {"PWD", std::nullopt}});
  ToolRun run;
  run.cases = (is_meson ? run_meson : run_ctest)(program, command, run.process);
  // CTest also runs the tests that set up and clean up for these.
  if (!is_meson)
    std::erase_if(*run.cases, [&](const ReportedCase& one) { return !is_in(one.path.back(), program.tests); });
  for (auto& one : *run.cases) one.output = replace_all(one.output, program.root.native() + "/", "");
  if (is_meson) run.folder = meson_folder;
  return run;
}

}  // namespace pawl
