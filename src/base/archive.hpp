#pragma once

#include "base/files.hpp"

namespace pawl {

/// The folder's files as a tar archive, in which nothing but their names, modes and contents stands.
std::string pack_folder(const fs::path& folder);

/// Makes `folder` from such an archive. Throws if the bytes are none.
void unpack_folder(const std::string& archive, const fs::path& folder);

}  // namespace pawl
