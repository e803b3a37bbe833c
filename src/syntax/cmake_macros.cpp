#include "syntax/cmake_macros.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace pawl {

void add_cmake_macros(std::string text, MacroValues& macros) {
  static const RE2 comments_and_quotes(R"((?s)#\[=*\[.*?\]=*\]|#[^\n]*|["\\])", RE2::Latin1);
  static const RE2 list(R"((?i)\b(?:add_compile_definitions\s*\(|target_compile_definitions\s*\(\s*\S+)([^)]*))",
                        RE2::Latin1);
  static const RE2 listed(R"((?:^|[\s;:])([A-Z][A-Z0-9_]+)\b(=[^\s;]*)?)", RE2::Latin1);
  static const RE2 flag(R"([\s;:(]-D\s*([A-Z][A-Z0-9_]+)\b(=[^\s;)]*)?)", RE2::Latin1);
  const auto add_all = [&](re2::StringPiece rest, const RE2& definition) {
    for (std::string name, value; RE2::FindAndConsume(&rest, definition, &name, &value);) {
      // pawl builds with assertions on, whatever the project says.
      if (!is_one_of(name, {"PRIVATE", "PUBLIC", "INTERFACE", "NDEBUG"})) macros[name].insert(value);
    }
  };
  RE2::GlobalReplace(&text, comments_and_quotes, "");
  add_all(text, flag);
  re2::StringPiece rest = text;
  for (std::string arguments; RE2::FindAndConsume(&rest, list, &arguments);) add_all(arguments, listed);
}

}  // namespace pawl
