#pragma once

#include "guard/inspection.hpp"

namespace pawl {

/// What git holds, read while the tree is being checked.
struct Committed {
  std::unique_ptr<Git> git;
  std::optional<std::string> head;
  std::optional<std::string> base;
  GitFiles head_files;  ///< Those below the folders of the tests and the manifests.
  GitFiles head_manifests;
  GitFiles base_manifests;
  std::string no_base;  ///< Why the base is absent or in doubt.
  std::string error;

  Committed(const Workspace& workspace, const std::string& requested_base);
};

/// Compares the entries with the base and HEAD, and adds those that are gone.
void compare_with_history(const Workspace& workspace, const Committed& committed, bool strict, Inspection& inspection);

}  // namespace pawl
