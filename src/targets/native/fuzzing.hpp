#pragma once

#include "targets/backend.hpp"
#include "targets/native/build.hpp"

namespace pawl {

/// Runs libFuzzer for the time given, starting it again after each crash. Returns the inputs that stopped it.
std::vector<Input> fuzz(const Program& fuzzer, const TargetConfig& target, const SearchOptions& options, int threads);

}  // namespace pawl
