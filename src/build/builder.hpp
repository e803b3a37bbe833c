#pragma once

#include <memory>

#include <functional>
#include "base/process.hpp"
#include "tree/copy_plan.hpp"
#include "tree/mirror.hpp"

namespace pawl {

/// A tree that was made ready to run, and stays so while this object lives.
class Builder {
 public:
  virtual ~Builder() = default;

  /// The project root as its programs see it.
  [[nodiscard]] virtual const fs::path& root() const = 0;
};

/// Calls `build` on a mirror without outputs, unless this process has built the same code with the same `settings`.
/// Nobody knows all that a build reads, so the outputs of an earlier process are not trusted.
void build_once(const Mirror& mirror, const std::string& settings, const std::function<void()>& build);

/// Runs a project's build command at the mirror's root. Throws if it fails.
void run_build(const Mirror& mirror, const std::string& name, Command build);

/// A PATH on which the C and C++ compilers take unchanged objects from the cache.
std::string path_with_caching_compilers(const Workspace& tree, const Mirror& mirror);

/// Whether the command runs the file, and does not merely read it.
bool runs_script(const Strings& command, const std::string& file);

/// Builds nothing: the code runs from its sources.
std::unique_ptr<Builder> use_sources(const Workspace& tree, Ignored ignored);

/// Runs the target's `build` in a copy that holds no output of any earlier build. Throws if it fails.
std::unique_ptr<Builder> run_build_command(const Workspace& tree, const TargetConfig& target);

}  // namespace pawl
