#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// Adds to the reason of each edited or weakened test those changes to its files that touch what it is bound to.
/// That needs a commit with the version that was bound.
void show_edits(const Services& services, Inspection& inspection);

}  // namespace pawl
