#pragma once

#include <map>
#include <string>

#include "tree/workspace.hpp"

namespace pawl {

/// Code that runs from its sources may need git-ignored files. A build must not see them: they are stale outputs.
enum class Ignored { keep, omit };

/// What a copy of a repository consists of, by path from the top.
class CopyPlan {
 public:
  struct Entry {
    enum class Kind { copy, link, folder, staged };

    Kind kind = Kind::copy;
    const FileState* staged = nullptr;  ///< In the workspace that was laid over the plan.
  };

  /// The files on the disk. With `may_link`, a large folder of documents is one link, and so are the largest folders of
  /// a very large repository, until an overlay changes something in them.
  CopyPlan(const Workspace& workspace, Ignored ignored, bool may_link);

  /// This plan with the workspace's overlay on top.
  [[nodiscard]] CopyPlan with_overlay(const Workspace& workspace) const;

  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Whether `path` has to be a real folder.
  [[nodiscard]] bool has_folder(const std::string& path) const;

  /// Makes one entry in the copy whose top is `copy`. Returns whether it was not there as planned.
  bool place(const std::string& path, const fs::path& copy) const;

 private:
  void add_ignored(const std::string& path);
  /// Links each package by itself, so that the caches which tools write beside them stay in the copy.
  void link_packages(const std::string& folder);
  void link_large_folders(const Workspace& workspace);

  /// Replaces the link to a folder by an entry for each thing in it.
  void open_folder(const std::string& path);

  fs::path top_;
  std::map<std::string, Entry> entries_;
};

}  // namespace pawl
