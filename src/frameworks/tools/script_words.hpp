#pragma once

#include "base/text.hpp"

namespace pawl {

// The words of a script in package.json. Each stays quoted as the shell wants it.

/// A simple command, and the operators after it, such as "&&".
struct ScriptCommand {
  Strings words;
  std::string joint;
};

std::vector<ScriptCommand> commands_in(const std::string& script);

std::string unquoted(const std::string& word);

/// Whether the word, as a path or a pattern, stands for the file.
bool covers(const std::string& word, const std::string& file);

/// The test tool that the word at `at` starts, or "". Plain `node` is one if it is given `file`.
std::string tool_at(const Strings& words, std::size_t at, const std::string& file);

/// Whether the command only reads the code or prints, so that no test can tell whether it ran.
bool only_checks_code(const Strings& words);

/// The words in front of a tool, without those wrappers that are known to add nothing but coverage.
Strings without_coverage_wrappers(const Strings& words);

/// The words after a tool's name, apart.
struct ToolArguments {
  Strings kept;   ///< All options but those that select tests or report on them.
  Strings paths;  ///< Of tests.
};

ToolArguments split_arguments(const std::string& tool, const Strings& words, const std::string& file);

}  // namespace pawl
