#pragma once

#include "base/files.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// A copy of a workspace in the cache, locked while this object lives.
///
/// Builds run here. That keeps a build that writes into its sources out of the checkout, and makes timestamps
/// trustworthy: a file in the mirror is newer than the last build exactly when its content changed.
class Mirror {
 public:
  /// Out-of-source builds may read git-ignored files. In-source builds must not see them: they are stale outputs.
  enum class Ignored { link, omit };

  Mirror(const Workspace& workspace, const std::string& purpose, Ignored ignored);

  [[nodiscard]] const fs::path& root() const { return root_; }

  /// The locked folder, in which build trees may stand beside the copy.
  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  FolderLock lock_;
  fs::path root_;
};

/// The workspace with its staged files in place, made of symlinks in a temporary folder.
/// With nothing staged it is the workspace itself.
class StagedView {
 public:
  explicit StagedView(const Workspace& workspace);

  [[nodiscard]] const fs::path& root() const { return root_; }

 private:
  std::optional<TempDir> temp_;
  fs::path root_;
};

/// Copies the files of the workspace into `folder` and returns the copy.
Workspace copy_workspace(const Workspace& workspace, const fs::path& folder, const std::string& slot,
                         Mirror::Ignored ignored);

}  // namespace pawl
