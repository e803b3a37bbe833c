#pragma once

#include <memory>
#include <optional>

#include "tree/copy_plan.hpp"

namespace pawl {

class CopyFolder;

/// A workspace's whole repository on the disk, for as long as this object lives. All project code runs in one.
///
/// Folders are used again, so a copy costs only what differs from the last. A file in it is newer than the last build
/// exactly when its content changed. It has links to the checkout only where the kernel keeps that read-only.
class Copy {
 public:
  /// With a `purpose`, the copy stands in the cache, locked, and keeps what builds add to it. Without, it is temporary
  /// and holds nothing that an earlier run wrote.
  Copy(const Workspace& workspace, Ignored ignored, const std::string& purpose = "");
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy();

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path top() const { return folder() / "tree"; }
  /// Holds the copy, and any build trees beside it.
  [[nodiscard]] const fs::path& folder() const;
  /// A text that is new whenever the content of the copy is.
  [[nodiscard]] const std::string& generation() const;
  /// The same for the files that pawl did not write.
  [[nodiscard]] const std::string& code_generation() const;
  /// Says that the build is done. The cache keeps no file that is made from here on.
  void start_tests() const;

  /// Undoes all that builds and tests have done to the copy.
  void discard_outputs() const;

 private:
  std::shared_ptr<Copies> pool_;
  std::optional<FolderLock> lock_;
  CopyPlan plan_;
  std::shared_ptr<CopyFolder> folder_;
  fs::path root_;
};

/// Whether a copy of the workspace may reach anything in the checkout by a link.
bool has_links(const Workspace& workspace);

}  // namespace pawl
