#pragma once

#include <string>

#include "model/finding.hpp"
#include "model/report.hpp"

namespace pawl {

// `prefix` leads from the top of the repository to the project root, since CI systems count paths from the top.

std::string junit_xml(const Report& report, const std::string& prefix);
std::string sarif_json(const Report& report, const std::string& prefix);

/// Workflow commands, one line each.
std::string github_annotations(const Report& report, const std::string& prefix);

/// Markdown for $GITHUB_STEP_SUMMARY.
std::string github_summary(const Report& report);

/// The same for `adopt --since` and `scan --since`.
std::string github_summary(const Findings& findings);

}  // namespace pawl
