#pragma once

#include "model/report.hpp"
#include "store/workspace.hpp"

namespace pawl {

struct RebindOptions {
  bool pin = false;
  bool original = false;
  std::string unproven;  ///< The reason for accepting the change without proof.
  std::string test;      ///< FILE::TEST, for a test that was both moved and edited.
};

/// Accepts each regression's test as it now stands, if it still fails on the buggy commit.
Report rebind_regressions(const Workspace& workspace, const Strings& names, const RebindOptions& options);

}  // namespace pawl
