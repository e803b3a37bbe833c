#pragma once

#include <map>
#include <memory>

#include "tree/workspace.hpp"

namespace pawl {

/// Code that runs from its sources may need git-ignored files. A build must not see them: they are stale outputs.
enum class Ignored { keep, omit };

/// What a copy may reach by a link in place of holding it.
enum class Links {
  none,
  ignored,        ///< Dependencies, and git-ignored files and folders that are large.
  large_folders,  ///< Also the largest folders of a large repository, until an overlay changes something in them.
};

/// What a copy of a repository consists of, by path from the top.
class CopyPlan {
 public:
  struct Entry {
    enum class Kind { copy, link, folder, text };
    enum class Origin { project, ignored, dependency, git };
    Kind kind = Kind::copy;
    Origin origin = Origin::project;
    std::shared_ptr<const FileState> text = {};
    fs::path source = {};  ///< If it is not the same path in the checkout.
  };

  /// The files on the disk, and a repository of the copy's own that reads the checkout's objects.
  CopyPlan(const Workspace& workspace, Ignored ignored, Links links);

  /// This plan with the workspace's overlay on top.
  [[nodiscard]] CopyPlan with_overlay(const Workspace& workspace) const;
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }
  /// Whether `path` has to be a real folder.
  [[nodiscard]] bool has_folder(const std::string& path) const;
  /// Makes one entry in the copy whose top is `copy`. Returns whether it was not there as planned.
  [[nodiscard]] bool place(const std::string& path, const fs::path& copy) const;

 private:
  explicit CopyPlan(fs::path top) : top_(std::move(top)) {}

  /// Adds a file or a folder to be copied, or a link to it if it is large and `may_link`.
  void add_tree(const std::string& path, Entry::Origin origin, bool may_link);
  /// For a git-ignored link that leads out of the checkout, adds a copy of what is there, unless that is large.
  bool add_linked_data(const std::string& path);
  /// Links each package by itself, so that the caches which tools write beside them stay in the copy.
  void link_packages(const std::string& folder);
  void link_large_folders(const Workspace& workspace);
  void add_git_data(const std::string& prefix);
  /// Replaces the link to a folder by an entry for each thing in it.
  void open_folder(const std::string& path);
  /// A link or a map of packages, with its paths leading where they have to from the copy.
  [[nodiscard]] FileState for_copy(const std::string& path, FileState file, const fs::path& copy) const;

  fs::path top_;
  std::map<std::string, Entry> entries_;
};

}  // namespace pawl
