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

}  // namespace pawl
