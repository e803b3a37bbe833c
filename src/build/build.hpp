#pragma once

#include <map>
#include <vector>

#include "build/program.hpp"
#include "tree/copy.hpp"

namespace pawl {

/// Builds programs in copies of the workspace, which stay locked while this object lives.
class NativeBuild {
 public:
  explicit NativeBuild(const Workspace& workspace);

  /// One result for each spec.
  std::vector<Program> build(const std::vector<ProgramSpec>& specs);

  /// See `Copy::start_tests`.
  void start_tests() const;

 private:
  const Copy& copy(const std::string& purpose, Ignored ignored);

  const Workspace& workspace_;
  FolderLock turn_;  ///< Taken before any copy, so that two processes cannot wait for each other.
  std::map<std::string, Copy> copies_;
};

/// The outermost folder above `file` that has `marker`; "." is the root.
std::optional<std::string> project_around(const Workspace& tree, const std::string& file, const std::string& marker);

}  // namespace pawl
