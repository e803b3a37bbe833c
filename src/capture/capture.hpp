#pragma once

#include "model/finding.hpp"
#include "store/workspace.hpp"

namespace pawl {

struct CaptureOptions {
  Seconds minimize_time = 10;
  Strings tags;
};

struct ScanOptions {
  Seconds time = 10;
  int seed = 1;
  bool save = false;
  Strings inputs;
  Strings exclude;
};

/// Runs the inputs at `paths` through TARGET or TARGET:callable, and saves what fails.
Findings save_inputs(const Workspace& workspace, const std::string& target, const Strings& paths,
                     const CaptureOptions& options);

/// Searches the named targets, or all, for failures.
Findings scan_targets(const Workspace& workspace, const Strings& targets, const ScanOptions& scan,
                      const CaptureOptions& options);

}  // namespace pawl
