#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// The claim that each entry's test, as it stands today, still catches its bug, with what is in question about it.
std::vector<Claim> claims_for(const Services& services, const std::vector<const Inspected*>& entries);

/// The commit that brought each entry's manifest as it is, by its file.
std::map<std::string, std::string> accepting_commits(const Services& services,
                                                     const std::vector<const Inspected*>& entries);

/// Whether the base has the test's edit, and its undo proves the test on the commit that brought that edit.
bool was_proved_when_edited(const Services& services, const Inspected& entry, const Claim& claim);

}  // namespace pawl
