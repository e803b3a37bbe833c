#pragma once

#include "toolbox/toolbox.hpp"

namespace pawl {

/// What goes with the regressions of the targets so that they run without pawl, as the config has it now. That is each
/// such file of pawl's that is out of date, and for the target `new_one`, each that is missing too.
FileTexts outdated_companions(const Workspace& tree, const Toolbox& tools, const std::string& new_one = "");

}  // namespace pawl
