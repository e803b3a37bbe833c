#pragma once

#include "base/files.hpp"
#include "base/json.hpp"

namespace pawl {

/// What `write_cache_file` stored, or null if the file is absent, damaged or from another version of pawl.
Json read_cache_file(const fs::path& path);

/// Returns whether it could be written; a cache is never worth failing for.
bool write_cache_file(const fs::path& path, const Json& content);

}  // namespace pawl
