#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// For each regression whose test is gone, looks for one that was added or edited since `base` and is proved for its
/// bug, and names that in its row.
void find_successors(const Services& services, const std::string& base, std::vector<Inspected>& entries);

}  // namespace pawl
