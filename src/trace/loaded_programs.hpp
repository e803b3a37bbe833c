#pragma once

#include <set>

#include "base/process.hpp"
#include "model/signature.hpp"

namespace pawl {

/// The check that a program must be built with to show this failure: a detector of a receipt, or "".
std::string detector_of(const Signature& failure);

/// Has the dynamic loader list the programs and libraries that a command runs, to see what they were built with.
class LoadedPrograms {
 public:
  /// Changes the command's environment. Ask after it has run.
  explicit LoadedPrograms(Command& command);

  [[nodiscard]] bool have(const std::string& detector) const;
  [[nodiscard]] bool any_of_project() const;

 private:
  [[nodiscard]] std::set<fs::path> files() const;

  TempDir logs_;
  fs::path root_;
};

}  // namespace pawl
