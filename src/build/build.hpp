#pragma once

#include <map>
#include <vector>

#include "build/program.hpp"
#include "tree/mirror.hpp"

namespace pawl {

/// Builds programs in mirrors of the workspace, which stay locked while this object lives.
class NativeBuild {
 public:
  explicit NativeBuild(const Workspace& workspace);

  /// One result for each spec.
  std::vector<Program> build(const std::vector<ProgramSpec>& specs);

 private:
  const Mirror& mirror(const std::string& purpose, Ignored ignored);

  const Workspace& workspace_;
  FolderLock turn_;  ///< Taken before any mirror, so that two processes cannot wait for each other.
  std::map<std::string, Mirror> mirrors_;
};

/// The outermost folder above `file` that has `marker`; "." is the root.
std::optional<std::string> project_around(const Workspace& tree, const std::string& file, const std::string& marker);

}  // namespace pawl
