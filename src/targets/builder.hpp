#pragma once

#include <memory>

#include "store/copy_plan.hpp"

namespace pawl {

/// A tree that was made ready to run, and stays so while this object lives.
class Builder {
 public:
  virtual ~Builder() = default;

  /// The project root as its programs see it.
  [[nodiscard]] virtual const fs::path& root() const = 0;
};

/// Whether the command runs the file, and does not merely read it.
bool runs_script(const Strings& command, const std::string& file);

/// Builds nothing: the code runs from its sources.
std::unique_ptr<Builder> use_sources(const Workspace& tree, Ignored ignored);

/// Runs the target's `build` in a copy that holds no output of any earlier build. Throws if it fails.
std::unique_ptr<Builder> run_build_command(const Workspace& tree, const TargetConfig& target);

}  // namespace pawl
