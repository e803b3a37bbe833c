#include <array>
#include <functional>
#include <utility>

#include "base/text.hpp"
#include "failure/report_lines.hpp"

namespace pawl {
namespace {

FailureReport from_runtime(const std::string& type, const std::string& message, const Stack& stack) {
  return {.kind = FailureKind::exception, .type = type, .message = message, .stacks = {stack}, .is_from_runtime = true};
}

std::optional<FailureReport> read_python(Lines lines) {
  static const Pattern frame_line(R"re(^  File "(.+)", line (\d{1,9})(?:, in (.+))?$)re");
  static const Pattern raised(R"(^([A-Za-z_][\w.<>]*)(?:: (.*))?$)");
  std::size_t start = lines.size();
  while (start > 0 && lines[start - 1] != "Traceback (most recent call last):") --start;
  if (start == 0) return std::nullopt;
  Stack stack;
  for (const auto& line : lines.subspan(start)) {
    if (Frame frame; RE2::FullMatch(line, frame_line, &frame.file, &frame.line, &frame.function)) {
      stack.push_back(frame);
    } else if (FailureReport report{FailureKind::exception, ""};
               RE2::FullMatch(line, raised, &report.type, &report.message)) {
      if (report.type == "AssertionError") report.kind = FailureKind::assertion;
      report.stacks = {{stack.rbegin(), stack.rend()}};
      constexpr std::size_t longest_chain = 2000;
      const bool has_cause = start > 3 && lines[start - 3].starts_with("The above exception was the direct cause");
      auto cause =
          has_cause ? read_python(lines.first(start - 3).last(std::min(start - 3, longest_chain))) : std::nullopt;
      if (!cause) return report;
      cause->coarser = {report};
      return cause;
    }
  }
  return std::nullopt;
}

std::optional<FailureReport> read_rust(Lines lines) {
  static const Pattern panic(R"(thread '.*' (?:\(\d+\) )?panicked at (.*))");
  static const Pattern place(R"(^([^']+):(\d{1,9}):(\d{1,9}):?$)");
  // Before Rust 1.73 the place followed the quoted message, which may have several lines.
  static const Pattern place_after_message(R"(^(.*)', ([^']+):(\d{1,9}):(\d{1,9})$)");
  static const Pattern position(R"( +at (.+):(\d{1,9}):(\d{1,9}))");
  std::string head;
  std::string message;
  Frame frame;
  const std::size_t at = find_line(lines, panic, &head);
  if (at == lines.size()) return std::nullopt;
  if (RE2::PartialMatch(head, place, &frame.file, &frame.line, &frame.column)) {
    if (at + 1 < lines.size()) message = lines[at + 1];
  } else {
    const std::size_t last =
        find_line(lines.subspan(at), place_after_message, &message, &frame.file, &frame.line, &frame.column);
    if (!head.starts_with('\'') || at + last == lines.size()) return std::nullopt;
    message = head.substr(1, last == 0 ? head.rfind("', ") - 1 : std::string::npos);
  }
  Stack stack{frame};
  for (const auto& line : lines.subspan(at + 1)) {
    if (RE2::PartialMatch(line, panic)) break;
    if (RE2::FullMatch(line, position, &frame.file, &frame.line, &frame.column)) stack.push_back(frame);
  }
  std::erase_if(stack, [](const Frame& one) {
    return one.file.starts_with("/rustc/") || one.file.starts_with("/usr/src/rustc-") ||
           one.file.starts_with("library/");
  });
  return from_runtime("panic", message, stack);
}

std::optional<FailureReport> read_go(Lines lines) {
  static const Pattern panic(R"(^(?:panic|fatal error): (.*?)(?: \[recovered.*\])?$)");
  static const Pattern running(R"(^goroutine \d+ .*\[.+\]:$)");
  static const Pattern position(R"(\t(.+):(\d{1,9})(?: .*)?)");
  static const Pattern runtime(R"(^(runtime|testing|reflect|internal/[\w/]+)\.|^panic$|^created by )");
  static const Pattern slip(R"(^runtime error: (?:invalid memory address or )?([a-z ]*[a-z])|^(stack overflow))");
  std::string message;
  lines = lines.subspan(find_line(lines, panic, &message));
  lines = lines.subspan(find_line(lines, running));
  if (lines.empty()) return std::nullopt;
  Stack stack;
  for (std::size_t i = 1; i < lines.size() && !lines[i].empty(); ++i) {
    Frame frame{.function = lines[i - 1].substr(0, lines[i - 1].rfind('('))};
    if (RE2::FullMatch(lines[i], position, &frame.file, &frame.line) && !RE2::PartialMatch(frame.function, runtime))
      stack.push_back(frame);
  }
  std::string type;
  std::string overflow;
  RE2::PartialMatch(message, slip, &type, &overflow);
  return from_runtime(!overflow.empty() ? "stack-overflow" : type.empty() ? "panic" : type, message, stack);
}

/// Java and Node print each cause below the exception that wraps it, so the last trace is that of the bug.
std::optional<FailureReport> read_last_trace(Lines lines, const Pattern& heading,
                                             const std::function<bool(const std::string&, Stack&)>& read_one) {
  std::optional<FailureReport> found;
  std::optional<FailureReport> open;
  for (const auto& line : lines) {
    if (FailureReport next = from_runtime("", "", {}); RE2::FullMatch(line, heading, &next.type, &next.message)) {
      if (open && !open->stacks.front().empty()) found = open;
      open = next;
    } else if (open && !read_one(line, open->stacks.front()) && !open->stacks.front().empty()) {
      found = std::exchange(open, std::nullopt);
    }
  }
  return open && !open->stacks.front().empty() ? open : found;
}

std::optional<FailureReport> read_java(Lines lines) {
  static const Pattern heading(
      R"re((?:Exception in thread ".*" |Caused by: )?((?:[a-z]\w*\.)+[A-Z][\w$]*|[A-Z][\w$]*(?:Exception|Error))(?:: (.*))?)re");
  static const Pattern position(R"(\tat (?:[^(]*/)?((?:\w+\.)*)([\w$]+\.[\w$<>]+)\(([^:]*)(?::(\d{1,9}))?\).*)");
  static const Pattern runtime(R"(^(javax?|jdk|sun|com\.sun|kotlin|scala)\.)");
  return read_last_trace(lines, heading, [](const std::string& line, Stack& stack) {
    std::string package;
    std::string row;
    Frame frame;
    if (!RE2::FullMatch(line, position, &package, &frame.function, &frame.file, &row)) return false;
    if (!RE2::PartialMatch(package, runtime))
      stack.push_back({replace_all(package, ".", "/") + frame.file, std::stoi("0" + row), 0, package + frame.function});
    return true;
  });
}

std::optional<FailureReport> read_node(Lines lines) {
  static const Pattern heading(R"((?: *(?:\[cause\]|cause): )?(\w*(?:Error|Exception))(?: \[\w+\])?(?:: ?(.*))?)");
  static const Pattern position(R"( +at (?:async )?(?:(.+?) \()?(?:file://)?(.+?):(\d{1,9}):(\d{1,9})\)?(?: \{)?,?)");
  auto report = read_last_trace(lines, heading, [](const std::string& line, Stack& stack) {
    Frame frame;
    if (RE2::FullMatch(line, position, &frame.function, &frame.file, &frame.line, &frame.column) &&
        !frame.file.starts_with("node:")) {
      frame.file = replace_all(frame.file, "%20", " ");
      stack.push_back(frame);
    }
    return trim(line).starts_with("at ");
  });
  if (report && report->message == "Maximum call stack size exceeded") report->type = "stack-overflow";
  return report;
}

}  // namespace

std::optional<FailureReport> read_runtime_report(Lines lines) {
  for (const auto read : std::array{read_python, read_rust, read_go, read_java, read_node}) {
    if (auto report = read(lines)) return report;
  }
  return std::nullopt;
}

}  // namespace pawl
