#pragma once

#include "guard/inspection.hpp"

namespace pawl {

/// Reads one manifest and checks its witness.
Inspected read_entry(const Workspace& workspace, const std::string& file);

/// Compares each test with its binding: missing, moved or weakened.
void check_bindings(const Workspace& workspace, std::vector<Inspected>& entries);

}  // namespace pawl
