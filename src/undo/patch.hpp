#pragma once

#include "undo/undo.hpp"

namespace pawl {

/// The undo that a patch makes, as `git diff` prints it after the bug was put back in `tree`.
/// Throws, with `name` in the message, if it is no patch or does not fit.
Undo read_patch(const Workspace& tree, const std::string& text, const std::string& name);

}  // namespace pawl
