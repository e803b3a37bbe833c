#pragma once

#include <set>
#include <string>
#include <vector>

#include "syntax/cpp_source.hpp"

namespace pawl {

/// `<vector>` or `"a.h"` if the token is an #include, else "".
std::string included_header(const Token& token);

/// The macro that a #define or #undef names, else "".
std::string macro_name_of(const Token& token);

/// Whether the token starts GoogleTest's instantiation of a suite with parameters.
inline bool instantiates_tests(const Token& token) { return token.text.starts_with("INSTANTIATE_"); }

/// The name under which the registration of a global test environment is declared. Every test depends on it.
inline constexpr const char* global_environment = "environment of the tests";

/// The names through which other code can come to depend on the declaration.
Strings declared_names(const CppSource& source, const Declaration& declaration);

/// The members of a GoogleTest fixture that do nothing unless they are named: plain methods and plain data.
std::vector<Declaration> passive_members(const CppSource& source, const Declaration& type);

/// The variables of a function's outermost block, where every use of the name surely means the variable.
Strings local_names(const Tokens& function);

/// For each token, the #if, #elif and #else lines that decide whether it is compiled. Include guards do not count.
std::vector<std::string> conditions_of(const Tokens& tokens);

/// The macros in the conditions inside and around the function at `line`.
std::set<std::string> macros_deciding(const CppSource& source, int line);

/// Whether any condition names the macro.
bool tests_macro(const Tokens& tokens, const std::string& name);

/// Whether the file declares nothing but tests and the harness, so that it can share a translation unit.
bool holds_only_tests(const CppSource& source);

}  // namespace pawl
