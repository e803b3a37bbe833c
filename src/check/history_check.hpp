#pragma once

#include "check/committed.hpp"
#include "check/inspection.hpp"

namespace pawl {

/// Compares the entries with the base and HEAD, and adds those that are gone.
void compare_with_history(const Services& services, const Committed& committed, Inspection& inspection);

}  // namespace pawl
