#pragma once

#include "guard/inspection.hpp"

namespace pawl {

/// Whether the manifest differs from the base's or HEAD's in a way that needs a new proof.
bool needs_reproof(const Inspected& entry);

/// Proves each changed regression again, because anyone can recompute a hash; with `strict`, each new one too.
void reprove_changes(const Workspace& workspace, bool strict, Inspection& inspection);

}  // namespace pawl
