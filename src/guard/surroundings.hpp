#pragma once

#include "guard/inspection.hpp"

namespace pawl {

/// A conftest, a plugin or a pytest setting can steer a test past its bug in more ways than a binding or a receipt can
/// hold. Where one differs from the base's, this refuses the passes of the tests that no longer fail on their buggy
/// commits because of it.
void check_surroundings(const Workspace& workspace, Inspection& inspection);

}  // namespace pawl
