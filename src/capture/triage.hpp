#pragma once

#include <vector>

#include "targets/backend.hpp"

namespace pawl {

struct Triage {
  std::vector<Finding> findings;
  Strings passing;  ///< The origins of the inputs that did not fail.
};

/// Runs each input, groups the failures into findings, replays each finding, and minimizes those that are new.
Triage triage(const Workspace& workspace, const TargetConfig& target, Subject& subject,
              const std::vector<Input>& inputs, Seconds minimize_time);

}  // namespace pawl
