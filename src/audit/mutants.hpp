#pragma once

#include "audit/evidence.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

/// Up to `count` one-token changes on the given lines, spread evenly over files, functions and kinds of change. The
/// lines of each fix in `fixes` get one before any other line does.
std::vector<Mutant> sample_mutants(const Workspace& workspace, const Toolbox& tools, const LinesByFile& lines,
                                   const std::vector<Undo>& fixes, std::size_t count, int seed);

}  // namespace pawl
