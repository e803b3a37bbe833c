#pragma once

#include "tree/workspace.hpp"

namespace pawl {

/// What a failure may have mentioned and a committed file must not: the values of the environment and of git-ignored
/// files of settings, such as `.env`, and the path of the home folder.
class Secrets {
 public:
  static const Secrets& of(const Workspace& checkout);
  /// `settings` are lines of NAME=VALUE.
  explicit Secrets(const Strings& settings);

  /// The text with `*` in place of each.
  [[nodiscard]] std::string hide(std::string text) const;
  /// The key stays, so the bug is still known.
  [[nodiscard]] Signature hide(Signature failure) const;

 private:
  Strings values_;  ///< Longest first.
};

}  // namespace pawl
