#pragma once

#include <string>
#include <vector>

#include "toolbox/toolbox.hpp"

namespace pawl {

struct Diagnosis {
  std::string name;
  bool found = false;
  bool needed = false;  ///< By this project's targets.
  std::string detail;
  std::string remedy;
};

/// Tries each tool that pawl can use.
std::vector<Diagnosis> diagnose(const Workspace& workspace, const Toolbox& tools);

}  // namespace pawl
