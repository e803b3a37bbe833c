#include "trace/fork_server.hpp"

#include <fmt/format.h>

#include <sstream>

#include "failure/run_environment.hpp"
#include "failure/signatures.hpp"

namespace pawl {
namespace {

Command server_command(const Program& program, std::size_t memory_mb) {
  Environment env = sanitizer_environment(false);
  env["ASAN_OPTIONS"] = fmt::format("{}:max_allocation_size_mb={}", env["ASAN_OPTIONS"].value(), memory_mb);
  // Catch2 and doctest catch signals, and print no stack.
  if (program.role == ProgramSpec::Role::served) env["ASAN_OPTIONS"].value() += ":allow_user_segv_handler=0";
  env.insert({{"PAWL_SERVER", "1"},
              {"GTEST_*", std::nullopt},
              {"TESTBRIDGE_*", std::nullopt},
              {"TEST_PREMATURE_EXIT_FILE", std::nullopt},
              {"XML_OUTPUT_FILE", std::nullopt},
              {"LD_PRELOAD", std::nullopt},
              {"LD_BIND_NOW", "1"},
              {"PWD", program.cwd}});
  env.insert(program.environment.begin(), program.environment.end());
  return {.argv = {program.file}, .cwd = program.cwd, .env = env, .limit = 60, .memory_mb = memory_mb};
}

/// Reads what the listener printed of each case.
void read_cases(ForkedRun& run) {
  for (const auto& line : contains(run.process.err, "\npawl: ") ? split_lines(run.process.err) : Strings()) {
    const Strings fields = split(line, "\t");
    if (fields.size() == 2 && fields[0] == "pawl: passed") run.passed_cases.push_back(fields[1]);
    if (fields.size() == 2 && fields[0] == "pawl: skipped") run.skipped_cases.push_back(fields[1]);
    if (fields.size() < 5 || fields[0] != "pawl: failed") continue;
    const int row = static_cast<int>(std::strtol(fields[3].c_str(), nullptr, 10));
    run.failed_checks.emplace_back(fields[1], failed_expectation(fields[2], row, fields[4]));
  }
}

ForkedRun read_answer(WorkerPool::Answer answer, const std::string& program) {
  ForkedRun run{.process = std::move(answer.process), .served = answer.line.has_value()};
  read_cases(run);
  if (!answer.line) return run;
  const Strings fields = split(*answer.line, "\t");
  int status = 0;
  std::istringstream(fields.front()) >> status >> run.target_calls >> run.passed >> run.failed >> run.skipped >>
      run.detector_fired >> run.returned;
  run.process.end = Termination::from_wait_status(status);
  std::map<unsigned long, Address> ordered;
  for (std::size_t i = 1; i + 1 < fields.size(); i += 2) {
    const std::string& module = run.modules.emplace_back(fields[i].empty() ? program : fields[i]);
    for (const auto& block : split(trim(fields[i + 1]), " ")) {
      if (!block.empty())
        ordered[std::stoul(block)] = {module, std::stoul(block.substr(block.find(':') + 1), nullptr, 16)};
    }
  }
  // ThreadSanitizer names a module without its folder.
  for (const auto& module : contains(run.process.err, "ThreadSanitizer") ? run.modules : Strings())
    run.process.err =
        replace_all(run.process.err, "(" + fs::path(module).filename().native() + "+0x", "(" + module + "+0x");
  for (auto& [order, address] : ordered) run.blocks.push_back(std::move(address));
  return run;
}

}  // namespace

ForkServer::ForkServer(const Program& program, std::size_t memory_mb)
    : program_(program.file), pool_(server_command(program, memory_mb)) {}

ForkedRun ForkServer::start() { return read_answer(pool_.greet(), program_); }

ForkedRun ForkServer::run(const ForkRequest& request, Seconds limit) {
  const std::string line =
      fmt::format("{:d}\t{:d}\t{:d}\t{}\t{}\t{}\t{}", request.check_leaks, request.record_blocks, request.in_process,
                  request.seed, request.detector, request.test, join(request.arguments, "\t"));
  return read_answer(pool_.ask(line, limit), program_);
}

std::optional<Signature> sign_run(const ForkedRun& run, Symbolizer& symbols, const Strings& skip_frames) {
  const Completed& done = run.process;
  if (done.end.kind == Termination::Kind::timed_out || done.end.kind == Termination::Kind::out_of_memory)
    return failure_signature(done.end, "");
  if (done.end.clean() && run.returned && run.failed == 0) return std::nullopt;
  // A crash may be the sequel of a failed check. One in a framework's own report may be how it noticed the crash.
  const bool has_listener_check = contains(done.err, "\npawl: failed\t");
  auto report = has_listener_check ? std::nullopt : read_failure_report(done.err);
  if (!report && !run.failed_checks.empty()) report = run.failed_checks.front().second;
  if (!report) return failure_signature(done.end, telling_line(done.err));
  return failure_signature(
      *report, [&](Frame& frame) { return symbols.resolve(frame); }, skip_frames);
}

}  // namespace pawl
