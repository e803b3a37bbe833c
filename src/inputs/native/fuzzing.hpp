#pragma once

#include <functional>

#include "build/program.hpp"
#include "inputs/target_kind.hpp"

namespace pawl {

/// Runs libFuzzer again and again until the time is up, and returns what it stopped at.
SearchResult fuzz(const Program& fuzzer, const TargetConfig& target, const SearchOptions& options, int threads);

/// What a fuzzer that is after one fix has to ask about an input. Both are called from several threads.
struct FixOracle {
  enum class Closeness { elsewhere, lines_above, same_lines };

  std::function<Closeness(const std::string&)> closeness;
  std::function<bool(const std::string&)> shows_the_bug;
};

/// Fuzzes code with a fix undone until an input shows that fix's bug. Every other round starts only from the inputs
/// that came closest to the fix.
Contrast fuzz_towards(const Program& fuzzer, const TargetConfig& target, const Aim& aim, const FixOracle& oracle,
                      const SearchOptions& options, int threads);

}  // namespace pawl
