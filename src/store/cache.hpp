#pragma once

#include "base/files.hpp"

namespace pawl {

/// The folder that holds the cache of every checkout.
fs::path cache_home();

/// The folder for the checkout at `root`, which is made if need be. It is private, and git ignores it.
fs::path cache_of(const fs::path& root);

/// Has the next `trim_cache` look, however recently one did.
void note_cache_growth();

/// Drops what was not used for a season, and then what was unused longest until the cache fits its limit. It looks
/// once a day, and after each build. What another process holds stays. Only a malformed limit is an error.
void trim_cache();

}  // namespace pawl
