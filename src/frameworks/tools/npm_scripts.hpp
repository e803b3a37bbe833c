#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// The package.json of a folder; an empty object if there is none. Throws if it does not parse.
Json read_package(const Workspace& tree, const std::string& folder);

/// The package's script of that name, or "".
std::string script_of(const Json& package, const std::string& name);

/// How a package's scripts start a test tool.
struct ToolCall {
  std::string tool;     ///< node, jest, vitest, mocha, or the program that was asked for.
  std::string program;  ///< The word that starts it.
  /// The script for sh, with "$@" where the tool takes more options. It lacks only what is known to be harmless to
  /// drop: options that select tests or report on them, coverage wrappers, linters and the calls of other test tools.
  std::string line = program + R"( "$@")";
  bool has_other_commands = false;  ///< Two runs of those may get in each other's way.
  bool names_file = false;
  bool lists_file = false;  ///< By its name or a pattern, and not just by its folder.
};

/// The calls of test tools in the `test` script and those that it runs, then in other scripts for tests.
/// `file` is a file of tests, from the package's folder. `program` is a further tool to look for.
std::vector<ToolCall> find_tool_calls(const Json& package, const std::string& file, const std::string& program = "");

/// Whether the `test` script has a command that is neither a test tool nor a linter, and so may set the tests up.
bool has_unknown_test_command(const Json& package, const std::string& file);

}  // namespace pawl
