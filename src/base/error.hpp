#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace pawl {

/// A problem that the user can act on: what went wrong, and the next step.
class Error : public std::runtime_error {
 public:
  Error(const std::string& message, std::string hint) : std::runtime_error(message), hint_(std::move(hint)) {}

  [[nodiscard]] const std::string& hint() const { return hint_; }

  /// The cause and the next step as one text, for a report's `reason`.
  [[nodiscard]] std::string describe() const { return what() + ("\nnext: " + hint_); }

 private:
  std::string hint_;
};

/// Unwinds the stack after Ctrl-C or SIGTERM, so that destructors end children and remove temporary files.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Ends the command. It is no Error, so that nothing can take a full disk for the fault of a test or a manifest.
class OutOfSpace : public std::runtime_error {
 public:
  explicit OutOfSpace(const std::string& message)
      : std::runtime_error(message + "\nnext: free some space, or point TMPDIR and PAWL_CACHE_DIR at another disk") {}
};

}  // namespace pawl
