#include "trace/fork_server.hpp"

#include <fmt/format.h>

#include <sstream>

#include "failure/signing.hpp"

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
  return {.argv = {program.file}, .cwd = program.cwd, .env = env, .limit = 60, .memory_mb = memory_mb};
}

ForkedRun read_answer(WorkerPool::Answer answer, const std::string& program) {
  ForkedRun run{.process = std::move(answer.process), .served = answer.line.has_value()};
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

/// The first failed expectation, as the listener printed it.
std::optional<FailureReport> read_failed_expectation(const std::string& output) {
  constexpr std::string_view mark = "\npawl: failed\t";
  const auto at = output.find(mark);
  if (at == std::string::npos) return std::nullopt;
  const Strings fields = split(split_lines(output.substr(at + 1)).front(), "\t");
  if (fields.size() < 4) return std::nullopt;
  return failed_expectation(fields[1], static_cast<int>(std::strtol(fields[2].c_str(), nullptr, 10)), fields[3]);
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
    return sign(done.end, "");
  if (done.end.clean() && run.returned && run.failed == 0) return std::nullopt;
  auto report = read_failed_expectation(done.err);
  if (!report) report = read_failure_report(done.err);
  if (!report) report = run.reported;
  if (!report) return sign(done.end, telling_line(done.err));
  return sign(
      *report, [&](Frame& frame) { return symbols.resolve(frame); }, skip_frames);
}

}  // namespace pawl
