#pragma once

#include "inputs/target_kind.hpp"
#include "python/runtime.hpp"

namespace pawl {

/// The labels of the properties that the config declares for a callable.
Strings declared_properties(const TargetConfig& target, const std::string& callable);

/// Calls each callable of the target with generated witnesses, in rounds, until the rounds or the time are used up.
SearchResult scan_callables(WorkerPool& workers, PythonRuntime& python, const TargetConfig& target,
                            const SearchOptions& options, int threads);

}  // namespace pawl
