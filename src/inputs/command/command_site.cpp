#include "inputs/command/command_site.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>

#include "base/paths.hpp"
#include "failure/run_environment.hpp"
#include "failure/signatures.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// Why the command never got as far as its input, or "".
std::string setup_problem(const TargetConfig& target, const Completed& done, const std::string& message) {
  static const RE2 absent("No such file|[Cc]an(not|'t) open|not found");
  static const RE2 unstartable(
      "No module named|error while loading shared libraries|Cannot find (module|package) |Unable to access jarfile"
      "|Could not find or load main class|NoClassDefFoundError|UnsupportedClassVersionError");
  static const RE2 refused_name(
      R"((?i)(not|is) a (directory|folder)|ENOTDIR|EISDIR|\b(extension|suffix|file ?name)\b)");
  if (done.end.kind != Termination::Kind::exited) return "";
  if (contains(message, "{input}") && RE2::PartialMatch(message, refused_name))
    return "the command refuses the path that it was given: " + message +
           "\nnext: if it reads a folder, set \"input\": \"folder\" on its target";
  const bool names_argument = std::ranges::any_of(target.argv, [&](const std::string& word) {
    return &word != target.argv.data() && word.size() > 2 && contains(message, word);
  });
  const bool lacks_part = RE2::PartialMatch(message, absent) && (names_argument || done.end.code == 127);
  return lacks_part || RE2::PartialMatch(message, unstartable) ||
                 (done.end.code == 126 && contains(message, "Permission denied"))
             ? "the command could not start: " + message
             : "";
}

/// Without RUST_BACKTRACE, a panic ends in a note.
std::string without_backtrace(const std::string& output) { return output.substr(0, output.find("stack backtrace:")); }

}  // namespace

CommandSite::CommandSite(const Workspace& workspace, TargetConfig target)
    : target_(std::move(target)),
      // A git-ignored program was built from today's code, whatever a trial's sources say.
      copy_(workspace, workspace.is_trial || !target_.build.empty() ? Ignored::omit : Ignored::keep,
            target_.build.empty() ? "" : "command"),
      root_(copy_.root()),
      frames_(workspace, root_) {
  if (!target_.build.empty()) run_build_command(copy_, target_);
  copy_.start_tests();
}

Command CommandSite::command(Strings argv, int seed, Seconds limit) const {
  Environment env = sanitizer_options(target_);
  env.merge(steady_environment(seed));
  env["PWD"] = root_;
  return {.argv = std::move(argv), .cwd = root_, .env = env, .limit = limit, .memory_mb = target_.memory_mb};
}

Observation CommandSite::observe(const Completed& done, const std::string& input_file) {
  const auto portable = [&](const std::string& text) {
    return replace_all(replace_all(text, input_file, "{input}"), root_.string() + "/", "");
  };
  Observation seen{.log = done.out + done.err};
  const bool was_stopped =
      done.end.kind == Termination::Kind::timed_out || done.end.kind == Termination::Kind::out_of_memory;
  std::string message = telling_line(done.err);
  if (message.empty() && done.end.kind == Termination::Kind::exited) message = telling_line(done.out);
  auto report = was_stopped ? std::nullopt : read_failure_report(done.err);
  if (!report && !was_stopped) report = read_failure_report(done.out);
  seen.failure = failure_signature(done.end, portable(message));
  seen.note = setup_problem(target_, done, portable(message));
  if (report) {
    report->message = portable(report->message);
    for (auto& older : report->coarser) older.message = portable(older.message);
    const std::vector by_message{*seen.failure,
                                 failure_signature(done.end, portable(telling_line(without_backtrace(done.err))))};
    seen.failure = failure_signature(
        *report, [this](Frame& frame) { return frames_.resolve(frame); }, target_.skip_frames);
    if (report->is_from_runtime) seen.failure->coarser = by_message;
    if (seen.note.empty() && report->is_from_runtime)
      seen.note = setup_problem(target_, done, report->type + ": " + report->message);
  }
  if (!seen.note.empty()) seen.nature = Observation::Nature::harness;
  return seen;
}

bool CommandSite::asserts_in(const Signature& bug) {
  if (bug.file.empty()) return false;
  const CppSource& source = frames_.cpp()[bug.file];
  return std::ranges::any_of(source.declarations(), [&](const Declaration& one) {
    return one.full_name() == bug.function && is_in("assert", source.slice(one.begin, one.end));
  });
}

bool has_sanitizer_report(const Completed& done) {
  return std::ranges::any_of(std::array{&done.err, &done.out}, [](const std::string* output) {
    // The summary tells a report from a program's own "runtime error".
    static const RE2 summary(R"((?m)^SUMMARY: \w+Sanitizer: )", RE2::Latin1);
    return RE2::PartialMatch(*output, summary) && read_failure_report(*output);
  });
}

Environment sanitizer_options(const TargetConfig& target) {
  int code = 1;
  while (is_in(code, target.ok_exit)) ++code;
  return sanitizer_environment(true, code);
}

Termination from_shell_status(int status) {
  constexpr int signal_base = 128;
  if (status > signal_base && status <= signal_base + SIGSYS)
    return {Termination::Kind::signaled, status - signal_base};
  return {Termination::Kind::exited, status};
}

}  // namespace pawl
