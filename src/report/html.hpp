#pragma once

#include "base/json.hpp"
#include "model/finding.hpp"
#include "model/report.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// One page that needs no other file. `audit` is an audit's JSON, or null.
std::string html_page(const Workspace& workspace, const Toolbox& tools, const Report& report, const Json& audit,
                      const Findings& range = {});

}  // namespace pawl
