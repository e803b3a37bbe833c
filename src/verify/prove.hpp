#pragma once

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

/// Shows that each test passes today, and fails on its buggy commit or, with `revert`, with its fix undone.
/// No `prefixes` means every regression.
Report prove_regressions(const Services& services, const Strings& prefixes, bool revert);

}  // namespace pawl
