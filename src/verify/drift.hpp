#pragma once

#include <optional>

#include "check/inspection.hpp"
#include "model/finding.hpp"

namespace pawl {

/// Among the red entries, finds those whose original input passes while the minimized one still fails.
void mark_drifted(const Services& services, std::vector<Inspected>& entries);

/// The input that the witness was minimized from: the manifest's copy, else the store's.
std::optional<std::string> find_original(const Workspace& workspace, const Manifest& regression);

}  // namespace pawl
