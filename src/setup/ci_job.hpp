#pragma once

#include "setup/init.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// Writes the job. Throws, with nothing written, if its file exists or the package cannot be fetched.
void write_ci_job(const Workspace& workspace, const Toolbox& tools, const CiOptions& options, Initialized& result);

}  // namespace pawl
