#pragma once

#include <functional>
#include <mutex>

#include "git/git.hpp"
#include "model/test_spec.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// A change between two versions of the project. An empty `after` is the working tree.
struct Change {
  std::string before;
  std::string after;

  auto operator<=>(const Change&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads this.
};

/// The commits of a checkout, as trees that differ from it. Safe to share between threads.
class History {
 public:
  explicit History(Workspace checkout) : checkout_(std::move(checkout)) {}

  /// Null outside a repository. Throws if there is one that cannot be read.
  const Git* git();

  /// Throws unless there is a repository with a commit. `purpose` needs it.
  const Git& require_git(const std::string& purpose);

  /// The commit that a flag names. Throws if there is none.
  std::string require_commit(const std::string& flag, const std::string& revision);

  /// The files that differ between the two sides.
  std::set<std::string> files_of(const Change& change);

  /// What a checkout of `commit` would hold at `path`; "" is the working tree.
  FileState state(const std::string& commit, const std::string& path);

  /// What turns the checkout into a checkout of `commit`. Git-ignored files stay, as they would.
  Overlay overlay_of(const std::string& commit);

  /// The commit's own config, or nothing if this pawl cannot read it.
  std::optional<Config> config_at(const std::string& commit);

  /// The oldest of the commits that lead to HEAD with `has` true all the way. Nothing if HEAD lacks it.
  std::optional<std::string> commit_that_added(const std::function<bool(const std::string& commit)>& has);
  std::optional<std::string> commit_that_added(const TestSpec& regression);

  /// Commits from `start` up to HEAD, each a parent of the next, along first parents where that is possible.
  /// If HEAD does not descend from `start`, the line goes on from where the two parted.
  Strings line_from(const std::string& start);

 private:
  const std::set<std::string>& uncommitted();

  Workspace checkout_;
  std::once_flag opened_;
  std::unique_ptr<Git> git_;
  std::once_flag compared_;
  std::set<std::string> uncommitted_;
};

}  // namespace pawl
