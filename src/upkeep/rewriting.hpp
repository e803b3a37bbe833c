#pragma once

#include "upkeep/rebind.hpp"

namespace pawl {

/// What the test consists of in `tree`, whatever its manifest has recorded. Empty if the test is not there.
std::optional<Binding> bind_anew(const Services& services, const Workspace& tree, TestSpec test);

/// Writes a generated test anew where its witness, place or settings changed, or where `options` ask for it. It keeps
/// what people have added to the file, and throws rather than overwrite their edit.
/// The new files are returned and laid over `staged`, and `after` gets their hashes.
FileTexts rewrite_generated_test(const Services& services, Workspace& staged, const Manifest& before, Manifest& after,
                                 const RebindOptions& options);

}  // namespace pawl
