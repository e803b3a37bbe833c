#pragma once

#include <vector>

#include "base/json.hpp"
#include "frameworks/test_run.hpp"

namespace pawl {

/// The facts of one test, from what the plugin saw of each of its cases.
RunFacts read_pytest_cases(const TestSpec& regression, const std::vector<Json>& cases, const Strings& skip_frames,
                           const Layout& layout);

}  // namespace pawl
