#pragma once

#include "base/json.hpp"
#include "targets/backend.hpp"

namespace pawl {

std::unique_ptr<Backend> make_python_backend(const Workspace& workspace);

/// The contents of a coverage.py data file; see coverage_data.py.
Json read_coverage_data(const Workspace& workspace, const fs::path& file);

}  // namespace pawl
