#include "report/ci_formats.hpp"

#include <fmt/format.h>

#include <cctype>
#include <pugixml.hpp>
#include <sstream>

#include "base/grouping.hpp"
#include "base/json.hpp"
#include "git/git.hpp"
#include "report/ledger_output.hpp"
#include "report/terminal.hpp"

namespace pawl {
namespace {

bool is_problem(const Row& row) { return exit_code(row.judgement.verdict) != 0; }

std::string message_of(const Row& row) {
  return printable(fmt::format("{}{} is {}: {}", row.id, row.subject.empty() ? "" : " (" + row.subject + ")",
                               to_string(row.judgement.verdict), row.judgement.reason.describe()));
}

/// The messages that name no line.
Strings without_place(const Report& report, const Strings& messages) {
  return where(messages, [&](const std::string& text) {
    return std::ranges::count(report.reverted_fixes, text, &RevertedFix::message) == 0;
  });
}

bool is_error(const Report& report, const RevertedFix& fix) { return is_in(fix.message, report.errors); }

std::string xml_text(std::string_view text) {
  // Valid UTF-8, but no characters of XML.
  return replace_all(replace_all(printable(text), "\xEF\xBF\xBE", "\\ufffe"), "\xEF\xBF\xBF", "\\uffff");
}

std::string percent_encoded(std::string_view text, bool (*keep)(unsigned char)) {
  std::string encoded;
  for (const char c : text)
    encoded += keep(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return encoded;
}

std::string command_data(std::string_view text) {
  return percent_encoded(printable(text), [](unsigned char c) { return c != '%' && c != '\n'; });
}

std::string command_property(std::string_view text) {
  return percent_encoded(printable(text),
                         [](unsigned char c) { return c != '%' && c != '\n' && c != ':' && c != ','; });
}

/// As character references, punctuation means nothing to Markdown or HTML.
std::string markdown_text(std::string_view text) {
  std::string safe;
  for (const char c : printable(shorten(text, 1000))) {
    safe += c == '\n'                                          ? "<br>"
            : std::ispunct(static_cast<unsigned char>(c)) != 0 ? fmt::format("&#{};", static_cast<int>(c))
                                                               : std::string(1, c);
  }
  return safe;
}

}  // namespace

std::string junit_xml(const Report& report, const std::string& prefix) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  std::map<std::string, int> counts{{"failure", 0}, {"error", 0}, {"skipped", 0}};
  double seconds = 0;
  const auto add_case = [&](const std::string& group, const std::string& name, const char* outcome,
                            std::string_view type, const std::string& text) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = xml_text(group).c_str();
    test.append_attribute("name") = xml_text(name).c_str();
    if (outcome == nullptr) return test;
    ++counts[outcome];
    pugi::xml_node detail = test.append_child(outcome);
    detail.append_attribute("message") = xml_text(split(text, "\n").front()).c_str();
    if (!type.empty()) detail.append_attribute("type") = std::string(type).c_str();
    detail.text() = xml_text(text).c_str();
    return test;
  };
  for (const auto& row : report.rows) {
    const Verdict verdict = row.judgement.verdict;
    const bool did_not_run = verdict == Verdict::retired ||
                             ((verdict == Verdict::intact || verdict == Verdict::edited) && report.command != "check");
    const char* outcome =
        did_not_run ? "skipped" : std::array<const char*, 3>{nullptr, "failure", "error"}.at(exit_code(verdict));
    pugi::xml_node test = add_case(row.target.empty() ? "pawl" : row.target, row.id + " " + row.test.name, outcome,
                                   did_not_run ? "" : to_string(verdict), message_of(row));
    test.append_attribute("file") = xml_text(prefix + row.file).c_str();
    test.append_attribute("line") = row.line;
    test.append_attribute("time") = fmt::format("{:.3f}", row.seconds).c_str();
    if (!row.unproven.empty())
      test.append_child("system-out").text() = xml_text("rebound without proof: " + row.unproven).c_str();
    seconds += row.seconds;
  }
  for (const auto& fix : report.reverted_fixes) {
    pugi::xml_node test = add_case("pawl", "fix " + short_commit(fix.commit), is_error(report, fix) ? "error" : nullptr,
                                   "reverted_fix", fix.message);
    test.append_attribute("file") = xml_text(prefix + fix.file).c_str();
    test.append_attribute("line") = fix.line;
    test.append_child("system-out").text() = xml_text(fix.message).c_str();
  }
  const Strings errors = without_place(report, report.errors);
  for (std::size_t i = 0; i < errors.size(); ++i)
    add_case("pawl", fmt::format("set-up {}", i + 1), "error", "error", errors[i]);
  suite.append_attribute("name") = ("pawl " + report.command).c_str();
  suite.append_attribute("tests") = report.rows.size() + report.reverted_fixes.size() + errors.size();
  suite.append_attribute("failures") = counts["failure"];
  suite.append_attribute("errors") = counts["error"];
  suite.append_attribute("skipped") = counts["skipped"];
  suite.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string sarif_json(const Report& report, const std::string& prefix) {
  Json rules = Json::array();
  Json results = Json::array();
  Strings rule_ids;
  // In a SARIF message, braces and square brackets are markup.
  const auto message = [](const std::string& text) {
    return Json{{"text", replace_all(replace_all(replace_all(replace_all(text, "{", "{{"), "}", "}}"), "[", "\\["), "]",
                                     "\\]")}};
  };
  const auto add_result = [&](const std::string& rule, const std::string& about, bool stops, const std::string& text,
                              const std::string& file, int line, const std::string& id) {
    if (!is_in(rule, rule_ids)) {
      rule_ids.push_back(rule);
      rules.push_back({{"id", rule}, {"shortDescription", message(about)}});
    }
    const std::string uri = percent_encoded(prefix + file, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
    });
    const Json place{{"artifactLocation", {{"uri", uri}}}, {"region", {{"startLine", line}}}};
    results.push_back({{"ruleId", rule},
                       {"level", stops ? "error" : "warning"},
                       {"message", message(text)},
                       {"locations", Json::array({{{"physicalLocation", place}}})},
                       {"partialFingerprints", {{"pawlFinding/v1", id}}}});
  };
  for (const auto& row : report.rows) {
    if (!is_problem(row) && row.unproven.empty()) continue;
    const std::string rule(is_problem(row) ? to_string(row.judgement.verdict) : "unproven");
    add_result(rule, "A regression is " + rule, is_problem(row),
               is_problem(row) ? message_of(row) : row.id + " was rebound without proof: " + row.unproven, row.file,
               row.line, row.id);
  }
  for (const auto& fix : report.reverted_fixes)
    add_result("reverted_fix", "A change takes back a past fix", is_error(report, fix), fix.message, fix.file, fix.line,
               fix.commit);
  Json notifications = Json::array();
  for (const auto& warning : without_place(report, report.warnings))
    notifications.push_back({{"level", "warning"}, {"message", message(warning)}});
  for (const auto& error : without_place(report, report.errors))
    notifications.push_back({{"level", "error"}, {"message", message(error)}});
  const Json run{
      {"tool", {{"driver", {{"name", "pawl"}, {"version", PAWL_VERSION}, {"rules", rules}}}}},
      {"invocations",
       Json::array({{{"executionSuccessful", report.errors.empty()}, {"toolExecutionNotifications", notifications}}})},
      {"results", results}};
  return pretty_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}});
}

std::string github_annotations(const Report& report, const std::string& prefix) {
  std::string lines;
  for (const auto& row : report.rows) {
    if (!is_problem(row)) continue;
    lines += fmt::format("::error file={},line={},title=pawl {}::{}\n", command_property(prefix + row.file), row.line,
                         to_string(row.judgement.verdict), command_data(message_of(row)));
  }
  for (const auto& fix : report.reverted_fixes) {
    lines += fmt::format("::{} file={},line={},title=pawl::{}\n", is_error(report, fix) ? "error" : "warning",
                         command_property(prefix + fix.file), fix.line, command_data(fix.message));
  }
  for (const auto& warning : without_place(report, report.warnings))
    lines += "::warning title=pawl::" + command_data(warning) + "\n";
  for (const auto& error : without_place(report, report.errors))
    lines += "::error title=pawl::" + command_data(error) + "\n";
  return lines;
}

std::string github_summary(const Report& report) {
  constexpr std::size_t max_bytes = 900'000;  // GitHub drops a step's summary if it is over 1 MiB.
  std::string text = fmt::format("### pawl {}\n\n{}\n\n", report.command, summary_of(report));
  std::string table;
  for (const auto& row : report.rows) {
    if ((!is_problem(row) && row.judgement.reason.empty()) || table.size() > max_bytes / 2) continue;
    table += fmt::format("| `{}` | {} | {} | {} |\n", to_string(row.judgement.verdict), markdown_text(row.id),
                         markdown_text(fmt::format("{}:{}", row.file, row.line)),
                         markdown_text(row.judgement.reason.describe()));
  }
  if (!table.empty()) text += "| Verdict | Regression | Where | Reason |\n|---|---|---|---|\n" + table + "\n";
  for (const auto& [label, messages] : {std::pair{"Error", &report.errors}, {"Warning", &report.warnings}}) {
    for (const auto& message : *messages) {
      if (text.size() < max_bytes) text += fmt::format("- **{}:** {}\n", label, markdown_text(message));
    }
  }
  return text + "\n";
}

std::string github_summary(const Findings& findings) {
  constexpr std::size_t max_bytes = 450'000;
  std::string table;
  const auto add_row = [&](const TestRef& test, std::string_view answer, const std::string& detail) {
    if (table.size() < max_bytes)
      table += fmt::format("| {} | {} | {} |\n", markdown_text(test.label()), answer, markdown_text(detail));
  };
  for (const auto& finding : findings.findings) {
    if (finding.manifest) add_row(finding.manifest->test, "**yes**", finding.signature.headline());
  }
  for (const auto& test : findings.survey ? findings.survey->passed_over : std::vector<PassedOver>())
    add_row(test.test,
            test.why == PassedOver::Why::passes_without_fix ? "no" : fmt::format("`{}`", to_string(test.why)),
            test.reason);
  const Ledger& ledger = findings.ledger.value();
  return fmt::format("### pawl {}\n\n{}\n\n{}\n{}{}{}\n", findings.survey ? "adopt" : "scan",
                     markdown_text(summary_of(findings)), shorten(ledger_table(ledger, markdown_text), max_bytes),
                     ledger.next.empty() ? "" : markdown_text(ledger.next) + "\n\n",
                     table.empty() ? "" : "| Test | Fails without the change | Detail |\n|---|---|---|\n", table);
}

}  // namespace pawl
