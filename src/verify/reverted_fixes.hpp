#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// The past fixes whose lines the change since `base` takes back, guarded or not. It runs no test.
std::vector<RevertedFix> find_reverted_fixes(const Services& services, const std::string& base);

/// Warns of each, or only notes it if a commit since the base says that it reverts that fix.
void report_reverted_fixes(std::vector<RevertedFix> fixes, Inspection& inspection);

}  // namespace pawl
