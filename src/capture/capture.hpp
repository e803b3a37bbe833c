#pragma once

#include "capture/late_inputs.hpp"
#include "model/finding.hpp"
#include "tree/workspace.hpp"

namespace pawl {

struct CaptureOptions {
  Seconds minimize_time = 10;
  Strings tags;
  Strings refs;
  LateSearch late;
};

struct ScanOptions {
  Seconds time = 10;
  int seed = 1;
  bool save = false;
  Strings inputs;
  Strings exclude;
  bool lists_left_out = false;
};

/// Runs the inputs at `paths` through TARGET or TARGET:callable, and saves what fails.
Findings save_inputs(const Services& services, const std::string& target, const Strings& paths,
                     const CaptureOptions& options);

/// Searches the named targets, or all, for failures.
Findings scan_targets(const Services& services, const Strings& targets, const ScanOptions& scan,
                      const CaptureOptions& options);

}  // namespace pawl
