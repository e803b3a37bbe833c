#pragma once

#include <set>

#include "base/files.hpp"
#include "tree/copy_plan.hpp"

namespace pawl {

/// A copy of a workspace's whole repository in the cache, locked while this object lives.
///
/// Builds run here. That keeps a build that writes into its sources out of the checkout, and makes timestamps
/// trustworthy: a file in the mirror is newer than the last build exactly when its content changed.
class Mirror {
 public:
  Mirror(const Workspace& workspace, const std::string& purpose, Ignored ignored);

  [[nodiscard]] const fs::path& root() const { return root_; }

  /// The locked folder, in which build trees may stand beside the copy.
  [[nodiscard]] const fs::path& folder() const { return folder_; }

  /// A text that is new whenever the content of the copy is.
  [[nodiscard]] const std::string& generation() const { return generation_; }

  /// The same for the files that pawl did not write.
  [[nodiscard]] const std::string& code_generation() const { return code_generation_; }
  /// Removes all that builds have added to the copy.
  void discard_outputs() const;

 private:
  fs::path folder_;
  FolderLock lock_;
  CopyPlan plan_;
  fs::path root_;
  std::string generation_;
  std::string code_generation_;
};

/// Copies the files of the workspace into `folder` and returns the copy.
Workspace copy_workspace(const Workspace& workspace, const fs::path& folder, const std::string& slot);

/// Removes what lies below `top` and is not in the plan. With `only`, other files than those named stay.
/// Returns what was removed.
Strings remove_unplanned(const fs::path& top, const CopyPlan& plan, const std::set<std::string>* only = nullptr);

}  // namespace pawl
