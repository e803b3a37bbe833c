// Any bytes must divide into tokens and declarations that lie within them, the same with a BOM and CRLF as without.
#include <cassert>
#include <cstdint>

#include "syntax/cpp_names.hpp"
#include "syntax/shell_tokens.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pawl;
  const std::string text(data, data + size);
  const std::string byte_order_mark = "\xEF\xBB\xBF";
  const CppSource source(text);
  for (const auto& token : source.tokens()) {
    assert(token.begin < token.end && token.end <= size);
    if (token.kind == Token::Kind::directive) directive_tokens(token);
    macro_name_of(token);
    included_header(token);
  }
  for (const auto& declaration : source.declarations()) {
    assert(declaration.begin < declaration.end && declaration.end <= source.tokens().size());
    assert(declaration.begin <= declaration.body && declaration.body <= declaration.end);
    declared_names(source, declaration);
  }
  for (int line = 0; line < 4; ++line) {
    std::ignore = source.statement_at(line, line % 2 * 5);
    std::ignore = source.function_name_at(line, line % 2 * 5);
  }
  conditions_of(source.tokens());
  holds_only_tests(source);
  const std::string script = normalize_shell(text);
  if (contains(text, "\r") || text.starts_with(byte_order_mark)) return 0;
  const std::string windows = byte_order_mark + replace_all(text, "\n", "\r\n");
  assert(spell(tokenize_cpp(windows)) == spell(source.tokens()));
  assert(normalize_shell(windows) == script);
  return 0;
}
