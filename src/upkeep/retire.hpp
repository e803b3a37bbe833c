#pragma once

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

/// Removes a regression's generated files, and keeps its manifest as the record of why.
/// `superseded_by` is "", an ID or FILE::TEST; that test must be proved for the same bug.
Report retire_regression(const Services& services, const std::string& prefix, const std::string& reason,
                         const std::string& superseded_by);

}  // namespace pawl
