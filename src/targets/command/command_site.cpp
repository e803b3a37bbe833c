#include "targets/command/command_site.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>

#include "base/paths.hpp"
#include "targets/file_types.hpp"
#include "targets/signing.hpp"

namespace pawl {
namespace {

/// The line without spaces, comment and choice of quotes, and how often it stood before in its function.
std::string python_statement(const Strings& lines, int line) {
  const auto squeeze = [](std::string text) {
    static const RE2 noise(R"(\s+#[^'"]*$|\s+)", RE2::Latin1);
    RE2::GlobalReplace(&text, noise, "");
    return replace_all(text, "'", "\"");
  };
  if (line < 1 || static_cast<std::size_t>(line) > lines.size()) return "";
  const std::string statement = squeeze(lines[line - 1]);
  int repeats = 0;
  for (int i = line - 2; i >= 0 && !trim(lines[i]).starts_with("def ") && !trim(lines[i]).starts_with("async def ");
       --i) {
    if (squeeze(lines[i]) == statement) ++repeats;
  }
  return fmt::format("{}#{}", statement, repeats);
}

/// Why the command never got as far as its input, or "".
std::string setup_problem(const TargetConfig& target, const Termination& end, const std::string& message) {
  static const RE2 absent("No such file|[Cc]an(not|'t) open|not found|No module named");
  if (end.kind != Termination::Kind::exited) return "";
  const bool names_argument = std::ranges::any_of(target.argv, [&](const std::string& word) {
    return &word != target.argv.data() && word.size() > 2 && contains(message, word);
  });
  const bool lacks_part =
      RE2::PartialMatch(message, absent) && (names_argument || end.code == 127 || contains(message, "No module named"));
  return lacks_part || (end.code == 126 && contains(message, "Permission denied"))
             ? "the command could not start: " + message
             : "";
}

}  // namespace

CommandSite::CommandSite(const Workspace& workspace, TargetConfig target)
    : workspace_(workspace),
      target_(std::move(target)),
      // A git-ignored program was built from today's code, whatever a trial's sources say.
      built_(target_.build.empty() ? use_sources(workspace, workspace.is_trial ? Ignored::omit : Ignored::keep)
                                   : run_build_command(workspace, target_)),
      root_(built_->root()),
      sources_(root_) {}

Command CommandSite::command(Strings argv, int seed, Seconds limit) const {
  Environment env = sanitizer_options(target_);
  env.insert({{"PAWL_SEED", std::to_string(seed)},
              {"PYTHONHASHSEED", std::to_string(seed)},
              {"PYTHONDONTWRITEBYTECODE", "1"},
              {"PYTHONOPTIMIZE", std::nullopt},
              {"PYTHON_COLORS", "0"},
              {"GIT_OPTIONAL_LOCKS", "0"},
              {"PWD", root_},
              {"CDPATH", std::nullopt},
              {"BASH_*", std::nullopt}});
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
  if (report) {
    report->message = portable(report->message);
    seen.failure = sign(
        *report, [this](Frame& frame) { return resolve(frame); }, target_.skip_frames);
  } else {
    seen.failure = sign(done.end, portable(message));
  }
  seen.note = setup_problem(target_, done.end, portable(message));
  if (!seen.note.empty()) seen.nature = Observation::Nature::harness;
  return seen;
}

bool CommandSite::resolve(Frame& frame) {
  if (frame.file.empty()) return false;
  auto file = relative_to(root_, root_ / frame.file);
  if (!file) file = relative_to(workspace_.root, frame.file);
  if (!file || contains(*file, "site-packages/") || !fs::is_regular_file(root_ / *file)) return false;
  frame.file = *file;
  if (is_cpp_source(*file) || is_cpp_header(*file)) {
    describe_from_source(frame, sources_[*file]);
  } else {
    frame.statement = python_statement(split_lines(read_file(root_ / *file)), frame.line);
  }
  return true;
}

bool CommandSite::asserts_in(const Signature& bug) {
  if (bug.file.empty()) return false;
  const CppSource& source = sources_[bug.file];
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
