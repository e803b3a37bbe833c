#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "store/config.hpp"
#include "tree/tree_listing.hpp"

namespace pawl {

/// Contents by path from the project root.
using FileTexts = std::map<std::string, std::string>;

/// How a tree differs from the checkout, by path from the project root. "../" leads to the rest of the repository.
using Overlay = std::map<std::string, FileState>;

class Copies;

/// A tree in which tests are bound and run: the files at `root`, with an overlay that is written only to copies.
/// An old commit, a fix that is undone and a test that is not saved yet are all such overlays.
struct Workspace {
  fs::path root;
  fs::path top;  ///< The top of the repository, at or above `root`.

  Config config;
  int threads = 1;

  /// Trees that have to be built at the same time need different slots in the cache.
  std::string slot = "work";
  Overlay staged = {};

  /// One side of a proof, which must not use a program that was built from other sources.
  bool is_trial = false;
  bool copies_all = false;  ///< Its copies have no links to the checkout, because a test writes in a large folder.

  /// Finds the project around `start` and reads its config.
  static Workspace open(const fs::path& start, int threads);

  /// This tree with `changes` on top, as one side of a proof.
  [[nodiscard]] Workspace trial(const Overlay& changes = {}) const;

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;

  /// Unlike `read`, this follows no link and reaches the whole repository.
  [[nodiscard]] FileState state(const std::string& path) const;

  /// `path` from the top. Throws if it leaves the repository.
  [[nodiscard]] std::string from_top(const std::string& path) const;

  /// This checkout's folder in the cache. Nothing in it is needed, and nothing in it is trusted without a check.
  [[nodiscard]] fs::path cache() const;

  /// Every file of the project that git would track, sorted.
  [[nodiscard]] Strings files() const;

  /// The whole repository as it stands on the disk, from the top. Read once.
  [[nodiscard]] const TreeListing& repository() const;

  /// The configured target, or the implicit one of a Python module.
  [[nodiscard]] std::optional<TargetConfig> target_of(const std::string& kind, const std::string& name) const;

  /// What all overlays of one root share.
  struct Shared {
    std::once_flag project_listed;
    TreeListing project;
    std::once_flag repository_listed;
    TreeListing repository;
    std::once_flag copies_made;
    std::shared_ptr<Copies> copies;
  };
  std::shared_ptr<Shared> shared = std::make_shared<Shared>();
};

}  // namespace pawl
