#include "frameworks/test_report.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include "failure/report_lines.hpp"
#include "failure/signing.hpp"
#include "frameworks/framework.hpp"

namespace pawl {

namespace {

using CaseStatus = ReportedCase::Status;

ReportedCase read_junit_case(const pugi::xml_node& node) {
  ReportedCase one{{node.attribute("name").value()}};
  for (auto suite = node.parent(); suite.name() == std::string_view("testsuite"); suite = suite.parent())
    one.path.insert(one.path.begin(), suite.attribute("name").value());
  if (!node.child("skipped").empty() || is_one_of(node.attribute("status").value(), {"disabled", "notrun"}))
    one.status = CaseStatus::skipped;
  if (!node.child("failure").empty() || !node.child("error").empty()) one.status = CaseStatus::failed;
  for (const auto& child : node.children())
    one.output += fmt::format("{}\n{}\n", child.attribute("message").value(), child.text().get());
  return one;
}

/// The first line that names a place in the test's own file, as Unity, Check, Go and most home-made checks print it.
FailureReport find_failed_check(const std::string& output, const TestRef& test, int line) {
  const RE2 place(
      R"((?:^|[^\w.-]))" + RE2::QuoteMeta(fs::path(test.file).filename().native()) + R"([:(](\d{1,9})\)?:? ?(.*))",
      RE2::Latin1);
  static const Pattern harmless(R"(:(PASS|IGNORE|INFO|P)\b)");
  std::string message;
  for (const auto& text : split_lines(output)) {
    if (!RE2::PartialMatch(text, harmless) && RE2::PartialMatch(text, place, &line, &message))
      return failed_expectation(test.file, line, message);
  }
  static const Pattern failing(R"(\bFAIL|\[fail\]|^not ok |:[FE]:)");
  const Strings lines = split_lines(output);
  const std::size_t first = find_line(lines, failing);
  return failed_expectation(test.file, line, mask_values(first < lines.size() ? lines[first] : telling_line(output)));
}

}  // namespace

std::vector<ReportedCase> read_junit(const std::string& xml) {
  pugi::xml_document document;
  std::vector<ReportedCase> cases;
  if (!document.load_buffer(xml.data(), xml.size())) return cases;
  for (const auto& found : document.select_nodes("//testcase")) cases.push_back(read_junit_case(found.node()));
  return cases;
}

bool shows_failure_to_load(const std::string& output) {
  static const Pattern unloadable(
      R"((?m):\d+:\d+: (fatal )?error: |^error(\[E\d+\]|: could not compile)|undefined reference to|No rule to make target)"
      R"(|error while loading shared libraries|No module named|^ImportError: |Cannot find (module|package)|: command not found)"
      R"(|does not provide an export named|Unable to access jarfile|Could not find or load main class|NoClassDefFoundError)");
  return RE2::PartialMatch(output, unloadable);
}

RunFacts read_tool_run(const ToolRun& run, const TestRef& test, int line, SourceFrames& frames) {
  const Completed& done = run.process;
  RunFacts facts{.obstacle = std::nullopt, .seconds = done.seconds, .coverage = {.opaque = true}};
  facts.loaded[test.file] = "";
  facts.absence = {"the tool did not run the test: it is skipped, filtered out or not compiled", "",
                   Cause::switched_off};
  std::string output;
  int failed = 0;
  for (const auto& one : run.cases.value_or(std::vector<ReportedCase>())) {
    if (one.status == CaseStatus::passed) facts.passed_cases.insert(join(one.path, " "));
    if (one.status == CaseStatus::skipped) facts.skipped_cases.insert(join(one.path, " "));
    if (one.status == CaseStatus::failed) ++failed;
    if (one.status == CaseStatus::passed) ++facts.passed;
    if (one.status == CaseStatus::failed && output.empty()) output = one.output + "\n";
  }
  facts.seen.cases = std::max(1, facts.passed + failed);
  if (done.end.kind == Termination::Kind::timed_out || done.end.kind == Termination::Kind::out_of_memory) {
    facts.failure = sign(done.end, "");
    return facts;
  }
  if (done.end.clean() && output.empty()) {
    if (!run.cases) facts.passed = 1;
    return facts;
  }

  facts.output = output + done.out + done.err;
  const bool is_reported = !output.empty();
  auto report = read_failure_report(output);
  if (trim(output).empty() || !report) report = read_failure_report(done.out + "\n" + done.err);
  if (trim(output).empty()) output = done.out + "\n" + done.err;
  const bool crashed = done.end.kind == Termination::Kind::signaled ||
                       (report && report->kind != "exception" && report->kind != "assertion");
  if (!is_reported && !crashed && (run.cases || shows_failure_to_load(output))) {
    facts.obstacle = Reason(fmt::format("the tool ended with {}, but not because the test failed:\n{}",
                                        done.end.describe(), last_lines(trim(output), 12)),
                            "", Cause::does_not_load);
    return facts;
  }
  const auto add_failure = [&](const std::string& name, const std::optional<FailureReport>& said,
                               const std::string& text) {
    std::optional<Signature> failure;
    if (said) failure = sign(*said, [&](Frame& frame) { return frames.resolve(frame, run.folder); }, {});
    if (!said || (failure.value().file.empty() && said->kind != "sanitizer"))
      failure = sign(find_failed_check(text, test, line), [&](Frame& frame) { return frames.resolve(frame); }, {});
    facts.failed_cases.push_back({name, *failure, failure->message});
  };
  for (const auto& one : run.cases.value_or(std::vector<ReportedCase>())) {
    if (one.status != CaseStatus::failed) continue;
    const bool is_first = facts.failed_cases.empty();
    add_failure(join(one.path, " "), is_first ? report : read_failure_report(one.output),
                is_first ? output : one.output);
  }
  if (facts.failed_cases.empty()) add_failure("", report, output);
  facts.failure = facts.failed_cases.front().failure;
  return facts;
}

}  // namespace pawl
