#include "inputs/native/fuzzing.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <atomic>
#include <cmath>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "failure/signing.hpp"

namespace pawl {

SearchResult fuzz(const Program& fuzzer, const TargetConfig& target, const SearchOptions& options, int threads) {
  const TempDir scratch;
  const fs::path corpus = scratch.path() / "corpus";
  const fs::path artifacts = scratch.path() / "artifacts";
  fs::create_directories(corpus);
  fs::create_directories(artifacts);
  for (const auto& seed : options.corpus) write_file(corpus / sha256(seed.bytes), seed.bytes);

  const Stopwatch watch;
  std::atomic<unsigned> rounds{0};
  std::atomic<std::size_t> inputs_run{0};
  parallel_for(threads, threads, [&](std::size_t /*thread*/) {
    while (watch.elapsed() < options.time) {
      const unsigned round = rounds++;
      const Seconds left = options.time - watch.elapsed();
      show_progress(fmt::format("fuzzing {}: {:.0f} s left, {}", target.name, left, count_of(round, "run")));
      // Short inputs come first by default, and with them the same shallow crash; other rounds start long.
      Strings argv{fuzzer.file,
                   corpus,
                   fmt::format("-artifact_prefix={}/", artifacts.string()),
                   fmt::format("-seed={}", 1 + (static_cast<unsigned>(options.seed) * 100003U + round) % 1000000007U),
                   fmt::format("-max_total_time={}", std::ceil(left)),
                   fmt::format("-timeout={}", std::ceil(target.input_limit())),
                   fmt::format("-rss_limit_mb={}", target.memory_mb),
                   fmt::format("-len_control={}", round % 2 == 0 ? 100 : 0),
                   fmt::format("-use_value_profile={:d}", round % 4 == 3),
                   "-print_final_stats=1",
                   "-close_fd_mask=3"};
      if (!target.dictionary.empty()) argv.push_back("-dict=" + (fuzzer.root / target.dictionary).string());
      const Completed done = run({.argv = argv,
                                  .cwd = fuzzer.cwd,
                                  .env = sanitizer_environment(false),
                                  .limit = left + target.input_limit() + 2});
      if (!done.end.clean() && done.end.kind != Termination::Kind::timed_out && fs::is_empty(artifacts)) {
        throw Error(fmt::format("the fuzzer for '{}' ended with {} before it ran an input:\n{}", target.name,
                                done.end.describe(), last_lines(done.err, 10)),
                    "mend the harness's start-up");
      }
      static const RE2 executed(R"(stat::number_of_executed_units: *(\d+))");
      if (std::size_t count = 0; RE2::PartialMatch(done.err, executed, &count)) inputs_run += count;
    }
  });

  std::vector<Input> found;
  for (const auto& entry : fs::directory_iterator(artifacts)) {
    found.push_back({.bytes = read_file(entry.path()), .origin = entry.path().filename()});
  }
  std::ranges::sort(found, {},
                    [](const Input& input) { return std::pair(input.bytes.size(), std::string_view(input.origin)); });
  // Each hang costs its whole time limit to replay, and all hangs of a target are one finding.
  int hangs = 0;
  std::erase_if(found, [&](const Input& input) { return input.origin.starts_with("timeout-") && ++hangs > 2; });
  if (found.empty()) return {{}, {fmt::format(" the fuzzer ran {} and none failed", count_of(inputs_run, "input"))}};
  return {found, {}};
}

}  // namespace pawl
