#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

// A copy in the cache holds git-ignored files only until the command ends, since they may be secret. If anything read
// one of them, all that was built there goes too.

/// Records that the copy in `folder` holds these paths, and that those in `watched` are not read yet.
void borrow(const fs::path& folder, const Strings& paths, const Strings& watched);

/// Call before pawl itself reads or replaces anything in the copy.
void note_reads_of_borrowed(const fs::path& folder);

}  // namespace pawl
