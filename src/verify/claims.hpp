#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// The claim that each entry's test, as it stands today, still catches its bug, with what is in question about it.
std::vector<Claim> claims_for(const Services& services, const std::vector<const Inspected*>& entries);

/// The commit that brought each entry's manifest as it is, by its file.
std::map<std::string, std::string> accepting_commits(const Services& services,
                                                     const std::vector<const Inspected*>& entries);

}  // namespace pawl
