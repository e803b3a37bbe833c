#pragma once

#include <string>
#include <string_view>

namespace pawl {

/// A shell script without its comments, blank lines, indentation and choice of line ends.
std::string normalize_shell(std::string_view script);

}  // namespace pawl
