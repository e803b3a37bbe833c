#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "model/manifest.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Masks each word that stands in the environment or in a small git-ignored file, and in no tracked file.
/// It is for what leaves pawl: nothing that is compared is masked first. Safe to share between threads.
class Secrets {
 public:
  /// Reads a text when it is first needed.
  using Source = std::function<std::string()>;

  static const Secrets& of(const Workspace& checkout);

  Secrets(Strings variables, Source ignored, Source tracked);

  /// The text with `*` in place of each such word. Those that `known` has too are no secret.
  [[nodiscard]] std::string hide(std::string text, std::string_view known = "") const;

  /// The key stays, so the bug is still known.
  [[nodiscard]] Signature hide(Signature failure) const;

 private:
  [[nodiscard]] bool is_private(std::string_view word) const;
  [[nodiscard]] bool is_secret(const std::string& word) const;

  Strings variables_;  ///< Their values, longest first.
  Source read_ignored_;
  Source read_tracked_;
  mutable std::mutex mutex_;
  mutable std::optional<std::string> private_;
  mutable std::optional<std::string> tracked_;
  mutable std::unordered_map<std::string, bool> answers_;
};

/// Throws if `pinned`, a test that asserts today's result, holds a secret that `given` does not.
void refuse_pinned_secret(const Workspace& checkout, const std::string& pinned, const std::string& given);

}  // namespace pawl
