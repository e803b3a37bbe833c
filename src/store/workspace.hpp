#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "store/config.hpp"

namespace pawl {

/// Contents by path from the project root.
using FileTexts = std::map<std::string, std::string>;

/// A tree in which tests are bound and run: the user's checkout, or a copy of it at another revision.
struct Workspace {
  fs::path root;
  fs::path top;       ///< The top of the repository, at or above `root`.
  fs::path checkout;  ///< The user's own project root, which holds the virtualenv and names the cache.
  Config config;
  int threads = 1;

  /// Copies get other slots than the checkout, so that building them does not undo its build.
  std::string slot = "work";

  /// Files that count as part of the tree but are not written to it, such as a test that must first be seen to fail.
  FileTexts staged = {};

  /// Finds the project around `start` and reads its config.
  static Workspace open(const fs::path& start, int threads);

  /// This project in a copy of the repository whose top is `folder`.
  [[nodiscard]] Workspace copy_at(const fs::path& folder, const std::string& new_slot) const;

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;

  /// This checkout's folder in the cache. Nothing in it is needed, and nothing in it is trusted without a check.
  [[nodiscard]] fs::path cache() const;

  /// Every file of the project that git would track, sorted. Read once.
  [[nodiscard]] const Strings& files() const;

  /// The configured target, or the implicit one of a Python module.
  [[nodiscard]] std::optional<TargetConfig> target_of(const std::string& kind, const std::string& name) const;

  struct Listing {
    std::once_flag once;
    Strings files;
  };
  std::shared_ptr<Listing> listing = std::make_shared<Listing>();
};

/// What lies below a project root. Ignored folders, build trees and virtualenvs are named but not entered.
struct TreeListing {
  Strings files;
  Strings ignored;
};

/// `use_git` is false for exported trees, in which nothing is ignored.
TreeListing list_tree(const fs::path& root, bool use_git);

}  // namespace pawl
