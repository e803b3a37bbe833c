#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/text.hpp"

struct git_repository;

namespace pawl {

/// Blob IDs by path.
using GitFiles = std::map<std::string, std::string, std::less<>>;

/// A read-only view of the repository around a project. Paths start at the project root, which may lie below the top.
/// Commits and blobs are hex IDs. Safe to share between threads.
class Git {
 public:
  /// Nothing if `root` is in no repository; an Error if there is one that cannot be read.
  static std::unique_ptr<Git> open(const fs::path& root);
  Git(git_repository* repository, const fs::path& root);
  Git(const Git&) = delete;
  Git& operator=(const Git&) = delete;
  ~Git();

  [[nodiscard]] const fs::path& top() const { return top_; }

  /// The project root from the top, ending in a slash, or "".
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  [[nodiscard]] std::optional<std::string> resolve(const std::string& revision) const;

  /// Only those that this clone has.
  [[nodiscard]] Strings parents(const std::string& commit) const;
  [[nodiscard]] std::optional<std::string> merge_base(const std::string& one, const std::string& other) const;
  [[nodiscard]] bool is_ancestor(const std::string& older, const std::string& newer) const;

  /// What `after` has and `before` lacks, newest first, as far as this clone has it.
  [[nodiscard]] Strings commits_between(const std::string& before, const std::string& after) const;

  /// What the commit is called: the first line of its message, or for a merge the title of what was merged.
  [[nodiscard]] std::string subject(const std::string& commit) const;

  [[nodiscard]] std::string message(const std::string& commit) const;
  /// The commit of each tag.
  [[nodiscard]] std::map<std::string, std::string> tags() const;

  /// The local or remote branch that `revision` is, or for HEAD the one that is checked out; else "".
  [[nodiscard]] std::string branch_named(const std::string& revision) const;
  /// The full names of the local and the remote ones.
  [[nodiscard]] Strings branches() const;
  [[nodiscard]] Strings remotes() const;
  /// Where `origin` is on the web, without any user or password; "" if it is nowhere or on this machine.
  [[nodiscard]] std::string public_address() const;
  [[nodiscard]] bool is_shallow() const;

  /// The files of `commit` below `folder`; "" is the whole project. A submodule is one entry.
  [[nodiscard]] GitFiles files(const std::string& commit, const std::string& folder = "") const;
  [[nodiscard]] std::optional<std::string> blob_at(const std::string& commit, const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read_blob(const std::string& blob) const;
  [[nodiscard]] std::optional<std::string> read(const std::string& commit, const std::string& path) const;

  /// Whether `git add` would refuse the path: it matches an ignore rule and is not in the index.
  [[nodiscard]] bool is_ignored(const std::string& path) const;

  /// What differs between `commit` and the working tree, untracked files included. Paths outside the project start
  /// with "../".
  [[nodiscard]] std::set<std::string> changed_since(const std::string& commit) const;

  /// The files that differ between two commits, those in submodules that are checked out included.
  [[nodiscard]] std::set<std::string> changed_between(const std::string& one, const std::string& other) const;

  /// What a checkout of `commit` would hold at `path`. Throws if this clone lacks the blob or its LFS content.
  [[nodiscard]] FileState checked_out(const std::string& commit, const std::string& path) const;

 private:
  [[nodiscard]] std::string from_root(const std::string& path) const;
  [[nodiscard]] std::unique_ptr<Git> submodule(const std::string& path) const;
  [[nodiscard]] std::set<std::string> changed(const std::string& commit, const std::string& other) const;

  mutable std::recursive_mutex mutex_;
  git_repository* repository_;
  fs::path top_;
  std::string prefix_;
};

/// The ID that git would give a blob of these bytes.
std::string blob_id(std::string_view bytes);

/// The nearest folder at or above `start` that holds `.git`.
std::optional<fs::path> find_git_top(const fs::path& start);

inline std::string short_commit(const std::string& commit) { return commit.substr(0, 10); }

/// Where a checkout keeps git's data. The two differ in a linked worktree.
struct GitFolders {
  fs::path own;     ///< Has HEAD and the index.
  fs::path common;  ///< Has the objects, the references and the config.
};

/// Nothing if `top` has no `.git`.
std::optional<GitFolders> find_git_folders(const fs::path& top);

}  // namespace pawl
