#pragma once

#include <map>
#include <set>
#include <string>

namespace pawl {

/// By name, the values that a build gives its macros, as they are written: "=1", or "" for none.
using MacroValues = std::map<std::string, std::set<std::string>>;

/// Adds the upper-case macros that a CMake file defines. Nothing is configured, so variables stay unexpanded.
void add_cmake_macros(std::string text, MacroValues& macros);

}  // namespace pawl
