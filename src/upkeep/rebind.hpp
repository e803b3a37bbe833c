#pragma once

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

struct RebindOptions {
  bool all = false;
  std::string base;
  bool pin = false;
  bool original = false;
  std::string unproven;  ///< The reason for accepting the change without proof.
  std::string undo;      ///< The file of a patch that puts the bug back.
  std::string test;      ///< FILE::TEST, for a test that was both moved and edited.
};

/// Accepts each regression's test as it now stands, if it is still proved for its bug.
Report rebind_regressions(const Services& services, const Strings& names, const RebindOptions& options);

}  // namespace pawl
