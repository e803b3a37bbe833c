#pragma once

#include <memory>

#include <functional>
#include "base/process.hpp"
#include "tree/copy.hpp"
#include "tree/copy_plan.hpp"

namespace pawl {

/// Calls `build` on a copy without outputs, unless this process has built the same code with the same `settings`.
/// Nobody knows all that a build reads, so the outputs of an earlier process are not trusted.
void build_once(const Copy& copy, const std::string& settings, const std::function<void()>& build);

/// Runs a project's build command at the copy's root. Throws if it fails.
void run_build(const Copy& copy, const std::string& name, Command build);

/// A PATH on which the C and C++ compilers take unchanged objects from the cache.
std::string path_with_caching_compilers(const Workspace& tree, const Copy& copy);

/// Whether the command runs the file, and does not merely read it.
bool runs_script(const Strings& command, const std::string& file);

/// Runs the target's `build` in a copy that holds no output of any earlier build. Throws if it fails.
void run_build_command(const Copy& copy, const TargetConfig& target);

}  // namespace pawl
