#pragma once

#include <memory>

#include "capture/capture.hpp"

namespace pawl {

/// Turns the new supported findings of one target into regressions, and stores all findings.
/// Takes the subject, because it must be gone before the tests can be built.
void save_findings(const Services& services, const TargetConfig& target, std::unique_ptr<Subject> subject,
                   const CaptureOptions& options, std::vector<Finding>& findings, Findings& result);

}  // namespace pawl
