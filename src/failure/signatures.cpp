#include "failure/signatures.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <csignal>
#include <map>

namespace pawl {
namespace {

constexpr std::size_t max_message = 500;

/// Where the stack ran out is chance, so the cycle is named by its first function in alphabetical order.
const Frame* recursing_frame(const Stack& frames) {
  std::map<Site, std::vector<const Frame*>> calls;
  for (const auto& frame : frames) calls[{frame.file, frame.function}].push_back(&frame);
  for (const auto& [site, repeats] : calls) {
    // The innermost call stopped wherever it was; the outer ones stand at the recursive call.
    if (repeats.size() >= 4)
      return *std::min_element(repeats.begin() + 1, repeats.end(), [](auto* a, auto* b) { return a->line < b->line; });
  }
  return frames.empty() ? nullptr : &frames.front();
}

Signature stack_signature(const FailureReport& report, const Stack& stack, const FrameResolver& resolve,
                          const Strings& skip_frames) {
  const bool recursion = is_one_of(report.type, {"stack-overflow", "RecursionError", "java.lang.StackOverflowError"});
  Stack frames;
  for (Frame frame : stack) {
    if (!resolve(frame)) continue;
    if (std::ranges::any_of(skip_frames, [&](const std::string& name) { return names_function(name, frame.function); }))
      continue;
    frames.push_back(frame);
    if (!recursion) break;
  }
  const std::string message = recursion ? "" : printable(mask_addresses(shorten(report.message, max_message)));
  Signature signature{report.kind, printable(shorten(report.type, max_message)), message};
  const Frame* terminal = recursing_frame(frames);
  if (terminal == nullptr) {
    // With no source for any frame, as in a jar, the function still tells bugs apart.
    if (report.is_from_runtime && !stack.empty() && !recursion) signature.function = printable(stack.front().function);
    signature.seal(mask_values(message));
    return signature;
  }
  signature.file = terminal->file;
  signature.line = terminal->line;
  signature.function = terminal->function;
  signature.seal(recursion ? "" : terminal->statement);
  return signature;
}

}  // namespace

Signature failure_signature(const FailureReport& report, const FrameResolver& resolve, const Strings& skip_frames) {
  std::vector<Signature> signatures;
  for (const auto& stack : report.stacks) signatures.push_back(stack_signature(report, stack, resolve, skip_frames));
  if (signatures.empty()) signatures.push_back(stack_signature(report, {}, resolve, skip_frames));
  // Leaks are listed by size, which depends on the input.
  Signature signature =
      std::ranges::min(signatures, {}, [](const Signature& one) { return std::pair(one.file.empty(), one.key); });
  for (const auto& older : report.coarser) signature.coarser.push_back(failure_signature(older, resolve, skip_frames));
  return signature;
}

Signature failure_signature(const Termination& end, const std::string& message) {
  using Kind = Termination::Kind;
  Signature signature{end.kind == Kind::exited ? FailureKind::exit : FailureKind::signal, end.describe(),
                      printable(mask_values(mask_addresses(message)))};
  // Tests for hangs set an alarm of their own.
  if (end.kind == Kind::timed_out || (end.kind == Kind::signaled && end.code == SIGALRM))
    signature = {FailureKind::timeout, "timeout"};
  if (end.kind == Kind::out_of_memory) signature.message.clear();
  signature.seal(signature.message);
  return signature;
}

void describe_from_source(Frame& frame, const CppSource& source) {
  frame.function = source.function_name_at(frame.line, frame.column);
  frame.statement = source.statement_at(frame.line, frame.column);
}

bool names_function(const std::string& name, const std::string& function) {
  return std::ranges::any_of(Strings{name, "*::" + name, "*." + name}, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), function.c_str(), 0) == 0;
  });
}

std::string regression_stem(const Signature& signature, const std::string& subject, const std::string& id) {
  const std::string type = split(split(signature.type, "<").front(), "::").back();
  return slug(split(subject, "::").back().substr(0, 40) + " " + split(type, ".").back().substr(0, 40) + " " +
              id.substr(4));
}

Strings describe_failure(const Signature& signature) {
  std::string headline = preview(
      signature.file.empty() && signature.kind != FailureKind::property ? signature.type : signature.headline());
  headline = headline.substr(1, headline.rfind('"') - 1);
  Strings lines{"Failure: " + headline + "."};
  if (!signature.message.empty()) lines.push_back("Message: " + preview(signature.message));
  return lines;
}

}  // namespace pawl
