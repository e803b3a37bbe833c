#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// Whether the manifest differs from the base's or HEAD's in a way that needs a new proof.
bool was_rebound(const Inspected& entry);

/// Proves each regression whose test passed, and takes the pass from those that no longer catch their bugs.
/// Those in `elsewhere` are another shard's to prove.
void prove_passes(const Services& services, Inspection& inspection, const std::set<std::string>& elsewhere = {});

}  // namespace pawl
