#pragma once

#include "model/report.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Removes a regression's generated files, and keeps its manifest as the record of why.
/// `superseded_by` is "", an ID or FILE::TEST; that test must fail on the buggy commit and pass today.
Report retire_regression(const Workspace& workspace, const std::string& prefix, const std::string& reason,
                         const std::string& superseded_by);

}  // namespace pawl
