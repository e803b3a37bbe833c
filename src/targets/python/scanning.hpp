#pragma once

#include "targets/backend.hpp"
#include "targets/python/adapter.hpp"

namespace pawl {

/// The labels of the properties that the config declares for a callable.
Strings declared_properties(const TargetConfig& target, const std::string& callable);

/// Calls each callable of the target with generated witnesses, in rounds, until the rounds or the time are used up.
SearchResult scan_callables(WorkerPool& workers, Adapter& adapter, const TargetConfig& target,
                            const SearchOptions& options, int threads);

}  // namespace pawl
