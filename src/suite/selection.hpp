#pragma once

#include <map>
#include <set>
#include <string>

#include "git/git.hpp"
#include "suite/plan.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {

struct Selection {
  std::set<std::string> reached;                 ///< IDs whose own files or executed functions changed.
  std::map<std::string, std::string> fell_back;  ///< IDs that run because the change could not be placed, with why.

  [[nodiscard]] bool includes(const std::string& id) const { return reached.contains(id) || fell_back.contains(id); }
};

/// The regressions that a change since `revision` can affect. In doubt, a regression is in.
Selection select_changed(const Workspace& workspace, const Toolbox& tools, const Git& git, const std::string& revision,
                         const std::vector<PlannedJob>& jobs);

}  // namespace pawl
