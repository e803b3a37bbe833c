#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// Reads each manifest, and checks its witness.
std::vector<Inspected> read_entries(const Services& services, const Strings& files);

/// Compares each test with its binding: missing, moved, weakened or edited.
void check_bindings(const Services& services, const std::string& base, std::vector<Inspected>& entries);

}  // namespace pawl
