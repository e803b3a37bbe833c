#pragma once

#include <set>
#include <vector>

#include "capture/minimize.hpp"
#include "inputs/target_kind.hpp"

namespace pawl {

struct Triage {
  std::vector<Finding> findings;
  std::vector<Input> passing;
};

struct TriageOptions {
  Seconds minimize_time = 10;

  /// For the subject of an old commit: whether its fix cures these bytes. Minimizing keeps that true.
  std::function<bool(const Input&)> is_cured = {};
  std::set<std::string> taken = {};  ///< IDs that have no manifest yet, and belong to other bugs.
  bool are_generated = false;        ///< Nobody reported these inputs, so the code may well refuse them.
};

/// Runs each input, groups the failures into findings, replays each finding, and minimizes those that are new.
Triage triage(const Workspace& workspace, const TargetConfig& target, Subject& subject,
              const std::vector<Input>& inputs, const TriageOptions& options);

}  // namespace pawl
