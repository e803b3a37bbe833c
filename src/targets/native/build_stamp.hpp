#pragma once

#include "base/files.hpp"

namespace pawl {

/// Records the content of a build tree, and of each file outside `sources` that it was built from.
void write_build_stamp(const fs::path& build, const fs::path& sources);

/// Whether all of that is as it was recorded. Make looks only at timestamps, which an upgraded library, a restored
/// cache or a damaged one gets wrong.
bool build_stamp_holds(const fs::path& build);

}  // namespace pawl
