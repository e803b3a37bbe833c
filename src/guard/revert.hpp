#pragma once

#include "base/git.hpp"
#include "model/report.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Undoes the regression's fix in a copy of today's code, and looks for the failure there.
/// The fix is the recorded one, or the first commit after `buggy` on which the test stops failing.
Judgement fail_with_fix_undone(const Workspace& workspace, const Git& git, const Manifest& regression,
                               const std::string& buggy);

}  // namespace pawl
