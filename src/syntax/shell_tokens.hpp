#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "syntax/language.hpp"

namespace pawl {

/// A shell script without its comments, blank lines, indentation and choice of line ends.
std::string normalize_shell(std::string_view script);

/// Shell scripts, and the scripts of build systems, whose comments are the same.
std::unique_ptr<Language> make_shell_language();

}  // namespace pawl
