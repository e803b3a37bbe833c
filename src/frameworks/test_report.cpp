#include "frameworks/test_report.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <utility>

#include "base/grouping.hpp"
#include "failure/failure_report.hpp"
#include "failure/report_lines.hpp"
#include "failure/signatures.hpp"
#include "frameworks/failed_checks.hpp"

namespace pawl {

namespace {

using CaseStatus = ReportedCase::Status;

ReportedCase read_junit_case(const pugi::xml_node& node) {
  ReportedCase one{.path = {node.attribute("name").value()}, .classname = node.attribute("classname").value()};
  for (auto suite = node.parent(); suite.name() == std::string_view("testsuite"); suite = suite.parent())
    one.path.insert(one.path.begin(), suite.attribute("name").value());
  if (!node.child("skipped").empty() || is_one_of(node.attribute("status").value(), {"disabled", "notrun"}))
    one.status = CaseStatus::skipped;
  // Surefire may run a failed test again. A bug that shows only now and then is still there.
  for (const char* kind : {"flakyError", "flakyFailure", "error", "failure"}) {
    if (!node.child(kind).empty()) one.status = CaseStatus::failed;
    // CTest and some others say no more there than that it failed.
    const std::string message = node.child(kind).attribute("message").value();
    if (contains(message, " ")) one.said = message;
  }
  for (const auto& child : node.children())
    one.output += fmt::format("{}\n{}\n", child.attribute("message").value(),
                              child.text().get() + std::string(child.child_value("stackTrace")));
  return one;
}

/// Turns the output of failed cases into signatures and texts.
class FailureReader {
 public:
  FailureReader(const ToolRun& run, const TestRef& test, int line, SourceFrames& frames)
      : run_(run), test_(test), line_(line), frames_(frames) {}

  /// The crash or exception that ended the case, or else each check that failed in it.
  [[nodiscard]] std::vector<FailedCase> read(const ReportedCase& one,
                                             const std::optional<FailureReport>& report) const {
    const std::string name = join(one.path, " ");
    if (report) {
      const Signature failure = signature_in_tree(*report);
      if (!failure.file.empty() || report->kind == FailureKind::sanitizer)
        return {{name, failure, portable(one.said.empty() ? report->message : one.said)}};
    }
    std::vector<PrintedCheck> checks = find_failed_checks(one.output, test_.file);
    if (!one.said.empty() || checks.empty()) {
      checks.resize(1);
      checks.front().text = one.said.empty() ? telling_line(one.output) : one.said;
    }
    std::vector<FailedCase> failures;
    failures.reserve(checks.size());
    for (const auto& check : checks) {
      // With no place, only all of its text tells one check from another.
      const bool has_no_place = check.file.empty() && one.said.empty();
      failures.push_back({name, signature_of(check), portable(check.text), has_no_place, !has_no_place});
    }
    // Go prints what a test logs just as it prints a failed check.
    static const Pattern logs(R"(\. Logf? \()");
    const auto is_check = [](const FailedCase& found) { return !RE2::PartialMatch(found.failure.statement, logs); };
    return std::ranges::any_of(failures, is_check) ? where(failures, is_check) : failures;
  }

 private:
  [[nodiscard]] Signature signature_in_tree(const FailureReport& report) const {
    Signature failure =
        failure_signature(report, [&](Frame& frame) { return frames_.resolve(frame, run_.folder); }, {});
    failure.message = replace_all(failure.message, frames_.root().native() + "/", "");
    return failure;
  }

  [[nodiscard]] Signature signature_of(const PrintedCheck& check) const {
    const std::string message = check.text.substr(0, check.text.find('\n'));
    const auto at = [&](const std::string& file, int line, const std::string& text) {
      return signature_in_tree(
          failed_expectation(file == test_.file ? (frames_.root() / file).native() : file, line, text));
    };
    Signature placed = check.file.empty() ? Signature() : at(check.file, check.line, message);
    return placed.file.empty() ? at(test_.file, line_, portable(message)) : placed;
  }

  [[nodiscard]] std::string portable(const std::string& text) const { return steady_text(text, frames_.root()); }

  const ToolRun& run_;
  const TestRef& test_;
  int line_;
  SourceFrames& frames_;
};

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
      R"(|error while loading shared libraries|No module named|^ImportError: |Cannot find (module|package)|: command not found|^sh: \d+: \S+: not found)"
      R"(|does not provide an export named|Unable to access jarfile|Could not find or load main class|NoClassDefFoundError)"
      R"(|[Cc]ompilation (failed|aborted)|had compilation errors|\bLoadError\b|An error occurred while loading)");
  return RE2::PartialMatch(output, unloadable);
}

RunFacts read_tool_run(const ToolRun& run, const TestRef& test, int line, SourceFrames& frames) {
  const Completed& done = run.process;
  RunFacts facts{.obstacle = std::nullopt, .seconds = done.seconds, .coverage = {.opaque = true}};
  facts.loaded = {test.file};
  facts.company = run.company;
  facts.is_unreported = run.cases && run.cases->empty() && done.end.clean();
  facts.absence = {"the tool did not run the test: it is skipped, filtered out or not compiled", "",
                   Cause::switched_off};
  std::vector<ReportedCase> failed;
  for (const auto& one : run.cases.value_or(std::vector<ReportedCase>())) {
    if (one.status == CaseStatus::passed) facts.passed_cases.insert(join(one.path, " "));
    if (one.status == CaseStatus::skipped) facts.skipped_cases.insert(join(one.path, " "));
    if (one.status == CaseStatus::passed && one.counts) ++facts.passed;
    if (one.status == CaseStatus::failed) failed.push_back(one);
    // A test that ends its process with success has not failed, but neither has it run.
    if (one.status == CaseStatus::running && !done.end.clean())
      failed.push_back({one.path, CaseStatus::failed, one.output + done.err});
  }
  facts.seen.cases = std::max(1, facts.passed + static_cast<int>(std::ranges::count_if(failed, &ReportedCase::counts)));
  if (is_cut_off(done.end)) {
    facts.failure = failure_signature(done.end, "");
    facts.failed_cases = {{"", *facts.failure}};
    return facts;
  }
  if (done.end.clean() && failed.empty()) {
    if (!run.cases) facts.passed = 1;
    return facts;
  }
  const std::string printed = done.out + "\n" + done.err;
  facts.output = (failed.empty() ? "" : failed.front().output + "\n") + printed;
  if (failed.empty() && facts.passed > 0 && !run.stray_error.empty())
    failed.push_back({{}, CaseStatus::failed, run.stray_error, run.stray_error.substr(0, run.stray_error.find('\n'))});
  const auto last_words = read_failure_report(printed);
  const bool crashed =
      done.end.kind == Termination::Kind::signaled ||
      (last_words && last_words->kind != FailureKind::exception && last_words->kind != FailureKind::assertion);
  if (failed.empty() && !crashed && (run.cases || shows_failure_to_load(printed))) {
    facts.obstacle = Reason(fmt::format("the tool ended with {}, but not because the test failed:\n{}",
                                        done.end.describe(), last_lines(trim(without_colours(printed)), 12)),
                            "", Cause::does_not_load);
    return facts;
  }
  if (failed.empty()) failed.emplace_back();
  const FailureReader reader(run, test, line, frames);
  for (auto& one : failed) {
    auto report = read_failure_report(one.output);
    if (!report && failed.size() == 1) report = last_words;
    if (trim(one.output).empty() && failed.size() == 1) one.output = printed;
    append(facts.failed_cases, reader.read(one, report));
  }
  facts.failure = facts.failed_cases.front().failure;
  return facts;
}

}  // namespace pawl
