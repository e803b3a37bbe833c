#pragma once

#include "git/git.hpp"

namespace pawl {

/// A manifest as the last commit that had it holds it.
struct LostManifest {
  std::string commit;
  std::string file;
  std::string blob;
};

/// The manifests that `commit` lacks and that one of its first parents had in `folder`, by ID.
std::map<std::string, LostManifest> find_lost_manifests(const Git& git, const std::string& commit,
                                                        const std::string& folder);

/// For each of `blobs`, which are manifests by their files, the commit that brought this very version to HEAD.
std::map<std::string, std::string> find_accepting_commits(const Git& git, const std::string& folder, GitFiles blobs);

}  // namespace pawl
