#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// The claim that each entry's test, as it stands today, still catches its bug, with what is in question about it.
std::vector<Claim> claims_for(const Services& services, const std::vector<const Inspected*>& entries);

/// Whether the entry's test is gone, while its manifest is there.
bool is_gone(const Inspected& entry);

/// Lets another test take the place of the entry's, as an edit would.
void hand_over(Inspected& entry, const TestSpec& successor);

}  // namespace pawl
