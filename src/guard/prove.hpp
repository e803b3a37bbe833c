#pragma once

#include "model/report.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Shows that each test fails without its fix and passes today. No `prefixes` means every regression.
Report prove_regressions(const Workspace& workspace, const Strings& prefixes, bool revert);

/// The manifest files that the ID prefixes name, each once.
Strings manifests_named(const Workspace& workspace, const Strings& prefixes);

}  // namespace pawl
