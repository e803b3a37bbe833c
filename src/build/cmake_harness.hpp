#pragma once

#include <string>

#include "store/config.hpp"

namespace pawl {

/// The name of a CMake target of pawl's, for the target of pawl.json or the file `text`.
std::string cmake_name(const std::string& text, std::string_view role);

/// The commands that add the harness as an object library, with paths that start at the variable `root`. What links it
/// gets the target's flags and libraries.
Strings harness_library(const TargetConfig& target);

/// `text` as one argument of a CMake command.
std::string cmake_quote(std::string_view text);
/// The same for a path of the project, which starts at the variable `root`.
std::string cmake_path(const std::string& path);

}  // namespace pawl
