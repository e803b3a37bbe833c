#pragma once

#include <string>
#include <vector>

#include "frameworks/tools/tool_framework.hpp"

namespace pawl {

/// Runs the tests that fit `names` in one file, with the tool and the options that its package's scripts give.
/// Throws if that tool is not node:test, Jest, Vitest or Mocha.
ToolRun run_javascript(const ToolSite& site, const std::string& file, const Strings& names, const TestJob& job);

/// `program` as the test script around `file` starts it, with its wrappers and options. Throws if none does.
Command command_from_script(const ToolSite& site, const std::string& program, const std::string& file,
                            const TestJob& job);

/// Throws as `run_javascript` would for a tool that pawl does not know.
void require_known_tool(const Workspace& tree, const std::string& file);

/// Whether the package's tool runs one file after another, so that they may share a port or a folder.
bool runs_files_in_turn(const Workspace& tree, const std::string& file);

/// The folder of the outermost package around the file that has a script to build it.
std::optional<std::string> package_that_builds(const Workspace& tree, const std::string& file);

/// Runs that script, unless the copy is built already. Throws if it fails.
void build_package(const ToolSite& site, const std::string& folder);

}  // namespace pawl
