#pragma once

#include "model/finding.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Guards each hand-written test that fails before its fix and passes today. An empty `fix` is the commit that added
/// the test.
Findings adopt_tests(const Workspace& workspace, const Strings& names, const std::string& fix, const Strings& tags);

}  // namespace pawl
