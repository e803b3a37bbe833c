#pragma once

#include <memory>

#include "targets/backend.hpp"

namespace pawl {

/// Turns the new supported findings of one target into regressions, and stores all findings.
/// Takes the subject, because it must be gone before the tests can be built.
void save_findings(const Workspace& workspace, const TargetConfig& target, std::unique_ptr<Subject> subject,
                   const Strings& tags, std::vector<Finding>& findings, Findings& result);

}  // namespace pawl
