#pragma once

#include "build/program.hpp"
#include "inputs/target_kind.hpp"

namespace pawl {

/// Runs libFuzzer for the time given, starting it again after each crash. The candidates are what stopped it.
SearchResult fuzz(const Program& fuzzer, const TargetConfig& target, const SearchOptions& options, int threads);

}  // namespace pawl
