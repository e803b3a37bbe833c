#pragma once

#include "base/json.hpp"
#include "targets/backend.hpp"

namespace pawl {

/// Judges one test from what the plugin saw of each of its cases.
TestRun read_pytest_cases(const Manifest& regression, const std::vector<Json>& cases, const Strings& skip_frames);

/// Adds `[[file, [from, to, ...]], ...]` from coverage.py as one phase of a test.
void add_python_arcs(const Json& files, const std::string& phase, Coverage& coverage);

}  // namespace pawl
