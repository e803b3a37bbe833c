#pragma once

#include <functional>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

/// Records the content of a build tree, of its programs, and of each file that it was built from, unless that
/// `is_source`, whose timestamp can be trusted.
void write_build_stamp(const fs::path& build, const Strings& programs,
                       const std::function<bool(const std::string& file)>& is_source);

/// The files that were compiled into `target`, and into nothing else that was built.
std::set<std::string> own_inputs(const fs::path& build, const std::string& target);

/// Whether all of that is as it was recorded. Make looks only at timestamps, which an upgraded library, a restored
/// cache or a damaged one gets wrong.
bool build_stamp_holds(const fs::path& build);

}  // namespace pawl
