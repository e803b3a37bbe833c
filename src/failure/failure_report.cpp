#include "failure/failure_report.hpp"

#include <re2/re2.h>

#include <span>

#include "base/text.hpp"
#include "failure/report_lines.hpp"

namespace pawl {
namespace {

/// The first run of frames in `lines`.
Stack read_stack(Lines lines) {
  Stack stack;
  for (const auto& line : lines) {
    if (auto frame = read_frame(line)) {
      stack.push_back(std::move(*frame));
    } else if (!stack.empty()) {
      break;
    }
  }
  return stack;
}

/// Why a program called abort(), from what it printed before.
std::optional<FailureReport> read_last_words(Lines lines) {
  static const Pattern assertion(R"(^(?:[^:]*: )?(.+?):(\d{1,9}): (.*): Assertion [`'](.*)' failed\.$)");
  static const Pattern exception(R"(terminate called after throwing an instance of '(.+)'$)");
  static const Pattern libcxx(R"(terminating (?:with|due to) uncaught exception of type (.+?)(?:: (.*))?$)");
  Frame frame;
  std::string type;
  std::string message;
  if (const auto at = find_line(lines, assertion, &frame.file, &frame.line, &frame.function, &message);
      at < lines.size()) {
    const bool from_assert_macro = contains(lines[at], "Assertion `");  // libstdc++ quotes in another way.
    return FailureReport{FailureKind::assertion, "assert", message, from_assert_macro ? "assertion" : "", {{frame}}};
  }
  if (const auto at = find_line(lines, exception, &type); at < lines.size()) {
    constexpr std::string_view what = "  what():  ";
    if (at + 1 < lines.size() && lines[at + 1].starts_with(what)) message = lines[at + 1].substr(what.size());
    return FailureReport{FailureKind::exception, type, message};
  }
  if (find_line(lines, libcxx, &type, &message) < lines.size())
    return FailureReport{FailureKind::exception, type, message};
  return std::nullopt;
}

FailureReport read_leaks(Lines lines) {
  FailureReport report{FailureKind::sanitizer, "memory-leak", "", "leak"};
  // Blocks that only point at each other are all indirect leaks.
  for (const std::string_view heading : {"Direct leak of ", "Indirect leak of "}) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (!lines[i].starts_with(heading)) continue;
      report.stacks.push_back(read_stack(lines.subspan(i)));
      report.message = heading.substr(0, heading.find(" of"));
    }
    if (!report.stacks.empty()) break;
  }
  return report;
}

std::string summary_type(Lines lines, const std::string& fallback) {
  static const Pattern summary(R"(^SUMMARY: \w+Sanitizer: ([A-Za-z][\w-]*))");
  std::string type = fallback;
  find_line(lines, summary, &type);
  return type;
}

/// Which of the two accesses comes last is chance, so both count alike.
FailureReport read_race(Lines lines, const std::string& headline) {
  static const Pattern access(R"(^  (?:Previous )?(?i:(?:atomic )?(?:read|write)) of size )");
  FailureReport report{FailureKind::sanitizer, replace_all(headline.substr(0, headline.find(" (")), " ", "-"), "",
                       "thread"};
  for (std::size_t i = 0; i < lines.size() && !lines[i].starts_with("SUMMARY: "); ++i) {
    if (RE2::PartialMatch(lines[i], access)) report.stacks.push_back(read_stack(lines.subspan(i)));
  }
  if (report.stacks.empty()) report.stacks = {read_stack(lines)};
  report.coarser = {{FailureKind::sanitizer, summary_type(lines, headline.substr(0, headline.find(' ')))}};
  return report;
}

/// The bug is where the value was left unset, not where it was noticed.
FailureReport read_origin(Lines lines, const FailureReport& use) {
  static const Pattern origin("^  (Uninitialized value was created|Memory was marked as uninitialized)");
  FailureReport report{use.kind, use.type, "", "memory", {read_stack(lines.subspan(find_line(lines, origin)))}, {use}};
  append(report.stacks.front(), use.stacks.front());
  return report;
}

FailureReport read_sanitizer_report(Lines before, Lines lines, const std::string& tool, const std::string& headline) {
  if (tool == "Leak" && headline.starts_with("detected")) return read_leaks(lines);
  if (tool == "Thread" && contains(headline, "(pid=")) return read_race(lines, headline);
  const std::string type = summary_type(lines, headline.substr(0, headline.find(' ')));
  FailureReport report{FailureKind::sanitizer, type, "",
                       tool == "Address" && type != "stack-overflow" ? "address" : ""};
  if (is_one_of(type, {"ABRT", "SEGV", "BUS", "FPE", "ILL", "TRAP"})) {
    report = {FailureKind::signal, "SIG" + type};
    if (type == "ABRT") {
      while (!before.empty() && (before.back().starts_with("=====") || before.back().ends_with("DEADLYSIGNAL"))) {
        before = before.first(before.size() - 1);
      }
      report.message = before.empty() ? "" : trim(before.back());
      report = read_last_words(before).value_or(report);
    }
  } else {
    static const Pattern access(R"(^((?:READ|WRITE) of size \d+))");
    find_line(lines, access, &report.message);
  }
  Stack stack = read_stack(lines);
  if (!report.stacks.empty()) append(stack, report.stacks.front());
  report.stacks = {stack};
  return type == "use-of-uninitialized-value" ? read_origin(lines, report) : report;
}

}  // namespace

std::optional<Frame> read_frame(std::string_view line) {
  line = trim(line);
  // ThreadSanitizer prints no address, and always the module.
  static const Pattern threaded(
      R"(#\d+ (?:<null> <null>|(.+?) (/.+?|[^ ]+?):(\d{1,9})(?::(\d{1,9}))?|.+ <null>) \((.+)\+0x([0-9a-f]+)\)(?: \(BuildId: \w+\))?)");
  Frame frame;
  std::string row;
  std::string column;
  if (line.starts_with('#') && RE2::FullMatch(std::string(line), threaded, &frame.function, &frame.file, &row, &column,
                                              &frame.module, RE2::Hex(&frame.offset))) {
    frame.line = std::stoi("0" + row);
    frame.column = std::stoi("0" + column);
    return frame;
  }
  const auto address = line.find(" 0x");
  if (!line.starts_with('#') || address == std::string_view::npos) return std::nullopt;
  line = line.substr(0, line.rfind(" (BuildId:"));
  line = trim(line.substr(std::min(line.find(' ', address + 1), line.size())));
  if (const auto plus = line.rfind("+0x"); line.starts_with('(') && plus != std::string_view::npos) {
    frame.module = line.substr(1, plus - 1);
    frame.offset = std::strtoull(std::string(line.substr(plus + 1)).c_str(), nullptr, 16);
    return frame;
  }
  // A function's name may hold spaces, and so may an absolute path.
  static const Pattern symbolized(R"(in (.+?) (/.+?|[^ ]+?):(\d{1,9})(?::(\d{1,9}))?)");
  if (RE2::FullMatch(std::string(line), symbolized, &frame.function, &frame.file, &frame.line, &column) &&
      !column.empty()) {
    frame.column = std::stoi(column);
  }
  return frame;
}

std::optional<FailureReport> read_failure_report(std::string_view output) {
  static const Pattern sanitizer(R"((?:ERROR|WARNING): (\w+)Sanitizer: (.+))");
  static const Pattern undefined(R"(^(.+?):(\d{1,9}):(\d{1,9}): runtime error: (.*))");
  const Strings all = split_lines(output);
  const Lines lines = all;
  std::string tool;
  std::string headline;
  const std::size_t report_at = find_line(lines, sanitizer, &tool, &headline);

  Frame frame;
  std::string message;
  const auto at = find_line(lines.first(report_at), undefined, &frame.file, &frame.line, &frame.column, &message);
  if (at < report_at) {
    const Lines rest = lines.subspan(at, report_at - at);
    Stack stack = read_stack(rest);
    stack.push_back(frame);
    return FailureReport{
        FailureKind::sanitizer, summary_type(rest, "undefined-behavior"), message, "undefined", {stack}};
  }
  if (report_at < lines.size())
    return read_sanitizer_report(lines.first(report_at), lines.subspan(report_at), tool, headline);
  if (auto report = read_last_words(lines)) return report;
  if (const auto exit = std::ranges::find(lines, "pawl: the target called exit()"); exit != lines.end()) {
    return FailureReport{FailureKind::exit, "exit", "the target called exit()", "", {read_stack({exit, lines.end()})}};
  }
  return read_runtime_report(lines);
}

std::string telling_line(std::string_view output) {
  static const Pattern alarming(R"((?i)error|panic|fatal|fail|assert|exception)");
  // What a shell says when its child dies of a signal.
  static const Pattern from_shell(
      R"((?:.*: line \d+: +\d+ )?(?:Segmentation fault|Aborted|Bus error|Floating point exception|Illegal instruction|Killed|Terminated|Trace/breakpoint trap)(?:  +.*| \(core dumped\).*)?)");
  std::string last;
  std::string last_alarming;
  for (const auto& line : split_lines(output)) {
    if (trim(line).empty() || RE2::FullMatch(line, from_shell)) continue;
    last = line;
    if (RE2::PartialMatch(line, alarming)) last_alarming = line;
  }
  return shorten(trim(last_alarming.empty() ? last : last_alarming), 300);
}

FailureReport failed_expectation(const std::string& file, int line, const std::string& message) {
  return {FailureKind::assertion, "expectation", message, "", {{{file, line}}}};
}

}  // namespace pawl
