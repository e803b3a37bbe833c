#include "inputs/native/fuzzing.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <atomic>
#include <cmath>
#include <mutex>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "base/random.hpp"
#include "failure/run_environment.hpp"

namespace pawl {
namespace {

/// One start of libFuzzer. It ends at the first input that fails.
struct Round {
  unsigned number = 0;
  Seconds time = 0;
  fs::path corpus;
  fs::path artifacts;
  fs::path dictionary;
  Strings flags = {};
};

/// Returns how many inputs it ran.
std::size_t run_round(const Program& fuzzer, const TargetConfig& target, int seed, const Round& round) {
  fs::create_directories(round.corpus);
  fs::create_directories(round.artifacts);
  Strings argv{fuzzer.file,
               round.corpus,
               fmt::format("-artifact_prefix={}/", round.artifacts.string()),
               fmt::format("-seed={}", 1 + (static_cast<unsigned>(seed) * 100003U + round.number) % 1000000007U),
               fmt::format("-max_total_time={}", std::ceil(round.time)),
               fmt::format("-timeout={}", std::ceil(target.input_limit())),
               fmt::format("-rss_limit_mb={}", target.memory_mb),
               fmt::format("-use_value_profile={:d}", round.number % 4 == 3),
               fmt::format("-detect_leaks={:d}", target.checks_leaks()),
               "-print_final_stats=1",
               "-close_fd_mask=3"};
  append(argv, round.flags);
  if (!round.dictionary.empty()) argv.push_back("-dict=" + round.dictionary.string());
  Environment env = sanitizer_environment(false);
  if (!target.checks_leaks()) env["ASAN_OPTIONS"].value() += ":detect_leaks=0";
  const Completed done =
      run({.argv = argv, .cwd = fuzzer.cwd, .env = env, .limit = round.time + target.input_limit() + 2});
  if (!done.end.clean() && done.end.kind != Termination::Kind::timed_out && fs::is_empty(round.artifacts)) {
    throw Error(fmt::format("the fuzzer for '{}' ended with {} before it ran an input:\n{}", target.name,
                            done.end.describe(), last_lines(done.err, 10)),
                "mend the harness's start-up");
  }
  static const RE2 executed(R"(stat::number_of_executed_units: *(\d+))");
  std::size_t count = 0;
  RE2::PartialMatch(done.err, executed, &count);
  return count;
}

/// The smallest first.
std::vector<Input> inputs_in(const fs::path& folder) {
  std::vector<Input> found;
  for (const auto& entry : fs::directory_iterator(folder))
    found.push_back({.bytes = read_file(entry.path()), .origin = entry.path().filename()});
  std::ranges::sort(found, {},
                    [](const Input& input) { return std::pair(input.bytes.size(), std::string_view(input.origin)); });
  return found;
}

std::string dictionary_of(const Strings& words) {
  std::string text = "# libFuzzer refuses an empty file.\n";
  for (const auto& word : words) {
    text += '"';
    for (const unsigned char byte : word) text += fmt::format("\\x{:02x}", byte);
    text += "\"\n";
  }
  return text;
}

class AimedFuzzing {
 public:
  AimedFuzzing(const Program& fuzzer, const TargetConfig& target, const FixOracle& oracle, const SearchOptions& options,
               int threads)
      : fuzzer_(fuzzer), target_(target), oracle_(oracle), options_(options), threads_(threads) {}

  Contrast run(const Aim& aim) {
    words_ = literals_of(aim);
    write_file(
        scratch_.path() / "words",
        dictionary_of(words_) + (target_.dictionary.empty() ? "" : read_file(fuzzer_.root / target_.dictionary)));
    for (const auto& seed : options_.corpus) corpus_.insert(seed.bytes);
    if (oracle_.shows_the_bug("")) result_.inputs.emplace_back();
    const Stopwatch watch;
    for (unsigned number = 0; result_.inputs.empty() && watch.elapsed() < options_.time; number += threads_) {
      const Seconds left = options_.time - watch.elapsed();
      const Seconds time = std::min(left, std::max(2.0, options_.time / 8));
      show_progress(fmt::format("fuzzing {}: {:.0f} s left", target_.name, left));
      measure(time / 4);
      std::vector<Round> rounds;
      rounds.reserve(threads_);
      for (int i = 0; i < threads_; ++i) rounds.push_back(prepare(number + i, time));
      std::vector<std::size_t> tried(rounds.size());
      parallel_for(rounds.size(), threads_,
                   [&](std::size_t i) { tried[i] = run_round(fuzzer_, target_, options_.seed, rounds[i]); });
      for (std::size_t i = 0; i < rounds.size(); ++i) harvest(rounds[i], tried[i]);
    }
    if (result_.inputs.empty()) measure(1);
    result_.reached = closest_ == Closeness::same_lines;
    for (const auto& bytes : corpus_) result_.corpus.push_back({bytes});
    return result_;
  }

 private:
  using Closeness = FixOracle::Closeness;

  /// Finds out how close some more of the corpus comes. That takes a process for each input, so it has a limit.
  void measure(Seconds time) {
    Strings open;
    std::ranges::copy_if(corpus_, std::back_inserter(open),
                         [&](const std::string& bytes) { return !measured_.contains(bytes); });
    shuffle_with_seed(open, options_.seed);
    const Stopwatch watch;
    std::mutex mutex;
    parallel_for(open.size(), threads_, [&](std::size_t i) {
      if (watch.elapsed() > time) return;
      const Closeness closeness = oracle_.closeness(open[i]);
      const std::scoped_lock lock(mutex);
      measured_[open[i]] = closeness;
      closest_ = std::max(closest_, closeness);
    });
  }

  /// A missing check of a bound shows where the input ends too soon, which random changes seldom arrange. So the
  /// closest inputs are cut at every byte, and then also end in the start of each of the fix's literals.
  [[nodiscard]] std::set<std::string> cut_short() const {
    constexpr std::size_t most = 3000;
    constexpr std::size_t longest = 256;
    Strings closest;
    for (const auto& [bytes, closeness] : measured_) {
      if (closeness == closest_ && corpus_.contains(bytes)) closest.push_back(bytes);
    }
    std::ranges::stable_sort(closest, {}, &std::string::size);
    std::set<std::string> endings{""};
    for (const auto& word : words_) endings.insert(word.substr(0, (word.size() + 1) / 2));
    std::set<std::string> inputs;
    for (const auto& bytes : closest) {
      for (std::size_t size = 1; size <= std::min(bytes.size(), longest) && inputs.size() < most; ++size) {
        for (const auto& ending : endings) inputs.insert(bytes.substr(0, size) + ending);
      }
    }
    return inputs;
  }

  [[nodiscard]] Round prepare(unsigned number, Seconds time) const {
    const fs::path folder = scratch_.path() / std::to_string(number);
    const bool is_aimed = number % 2 == 1 && closest_ != Closeness::elsewhere;
    // Short inputs run many times faster, and end nearer to where the fix looks.
    Round round{number,
                time,
                folder / "corpus",
                folder / "artifacts",
                scratch_.path() / "words",
                {"-len_control=0", fmt::format("-max_len={}", std::array{128, 320, 4096, 128}.at(number % 4))}};
    Strings seeds;
    std::ranges::copy_if(corpus_, std::back_inserter(seeds), [&](const std::string& bytes) {
      const auto known = measured_.find(bytes);
      return !is_aimed || (known != measured_.end() && known->second == closest_);
    });
    shuffle_with_seed(seeds, options_.seed + number);
    seeds.resize(std::min(seeds.size(), most_seeds_));
    for (const auto& bytes : seeds) write_file(round.corpus / sha256(bytes), bytes);
    if (is_aimed && number % 8 == 1) {
      for (const auto& bytes : cut_short()) write_file(round.corpus / ("cut-" + sha256(bytes)), bytes);
    }
    return round;
  }

  void harvest(const Round& round, std::size_t tried) {
    result_.tried += tried;
    // A round that stopped at a failure says nothing about the harness's speed.
    if (fs::is_empty(round.artifacts)) most_seeds_ = std::max<std::size_t>(16, tried / 4);
    for (const auto& input : inputs_in(round.corpus)) {
      if (!input.origin.starts_with("cut-")) corpus_.insert(input.bytes);
    }
    for (const auto& input : inputs_in(round.artifacts)) {
      if (input.origin.starts_with("slow-") || input.bytes.empty()) continue;
      // A seed that fails would end every round at its start, and libFuzzer may have cut it short.
      std::erase_if(corpus_, [&](const std::string& bytes) { return bytes.starts_with(input.bytes); });
      if (result_.inputs.empty() && oracle_.shows_the_bug(input.bytes)) result_.inputs.push_back({input.bytes});
    }
    remove_tree(round.corpus.parent_path());
  }

  const Program& fuzzer_;
  const TargetConfig& target_;
  const FixOracle& oracle_;
  const SearchOptions& options_;
  int threads_;
  TempDir scratch_;
  Strings words_;
  std::set<std::string> corpus_;
  std::map<std::string, Closeness> measured_;
  Closeness closest_ = Closeness::elsewhere;
  /// libFuzzer runs all its seeds before it changes one, so they get a quarter of what a round has time for.
  std::size_t most_seeds_ = 256;
  Contrast result_;
};

}  // namespace

SearchResult fuzz(const Program& fuzzer, const TargetConfig& target, const SearchOptions& options, int threads) {
  const TempDir scratch;
  const fs::path corpus = scratch.path() / "corpus";
  const fs::path artifacts = scratch.path() / "artifacts";
  const fs::path dictionary = target.dictionary.empty() ? fs::path() : fuzzer.root / target.dictionary;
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
      const Strings flags{fmt::format("-len_control={}", round % 2 == 0 ? 100 : 0)};
      inputs_run += run_round(fuzzer, target, options.seed, {round, left, corpus, artifacts, dictionary, flags});
    }
  });

  std::vector<Input> found = inputs_in(artifacts);
  // Each hang costs its whole time limit to replay, and all hangs of a target are one finding.
  int hangs = 0;
  std::erase_if(found, [&](const Input& input) { return input.origin.starts_with("timeout-") && ++hangs > 2; });
  if (found.empty()) return {{}, {fmt::format(" the fuzzer ran {} and none failed", count_of(inputs_run, "input"))}};
  return {found, {}};
}

Contrast fuzz_towards(const Program& fuzzer, const TargetConfig& target, const Aim& aim, const FixOracle& oracle,
                      const SearchOptions& options, int threads) {
  return AimedFuzzing(fuzzer, target, oracle, options, threads).run(aim);
}

}  // namespace pawl
