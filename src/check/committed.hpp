#pragma once

#include "check/manifest_history.hpp"
#include "check/services.hpp"

namespace pawl {

/// What git holds, read while the tree is being checked.
struct Committed {
  /// The manifests of one commit that today's are compared with.
  struct Version {
    std::string commit;
    std::string name;  ///< "the base", for one.
    GitFiles manifests;
  };

  const Git* git = nullptr;
  std::optional<std::string> head;
  std::optional<std::string> base;
  GitFiles head_files;                       ///< Those below the folders of the tests and the manifests.
  std::vector<Version> versions;             ///< Oldest first.
  std::map<std::string, LostManifest> lost;  ///< Before the base.
  std::string no_base;                       ///< Why the base is absent or in doubt.
  std::string error;
  bool expects_uncommitted = false;  ///< HEAD was named as the base, so uncommitted work is what is being judged.

  Committed(const Services& services, const std::string& requested_base);
};

}  // namespace pawl
