#pragma once

#include "frameworks/tools/braced_reader.hpp"

namespace pawl {

inline constexpr const char* title_separator = " > ";

/// The calls of test() and it(), each named by the titles of its suites and its own. A `*` stands for what only a run
/// can tell, such as a variable in a title.
TestOutline outline_javascript(const BracedSource& source);

/// A regular expression, for JavaScript or RE2, that fits each title which `title` stands for.
std::string title_pattern(const std::string& title);

}  // namespace pawl
