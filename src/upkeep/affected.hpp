#pragma once

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

/// Runs today's regressions, or those that the prefixes name, on the code of `revision`. Writes nothing.
Report find_affected(const Services& services, const std::string& revision, const Strings& prefixes);

}  // namespace pawl
