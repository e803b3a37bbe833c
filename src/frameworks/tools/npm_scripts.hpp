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

/// How a package's scripts start a test tool. Each word is still quoted as the shell wants it.
struct ToolCall {
  std::string tool;        ///< node, jest, vitest or mocha.
  Strings variables = {};  ///< NAME=VALUE.
  Strings words = {};      ///< The program and its options, without those that select tests or report on them.
  bool names_file = false;
  bool lists_file = false;  ///< By its name or a pattern, and not just by its folder.
};

/// The calls of test tools in the `test` script and those that it runs, then in other scripts for tests.
/// `file` is a file of tests, from the package's folder.
std::vector<ToolCall> find_tool_calls(const Json& package, const std::string& file);

}  // namespace pawl
