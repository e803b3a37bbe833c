#pragma once

#include <functional>

#include "inputs/target_kind.hpp"

namespace pawl {

enum class Difference { none, failure, output };

/// Tries the corpus, and then variations of it with the fix's literals, until `compare` sees a difference.
std::pair<Contrast, Difference> vary_inputs(const std::function<Difference(const Input&)>& compare, const Aim& aim,
                                            const SearchOptions& options, bool may_vary, int threads);

}  // namespace pawl
