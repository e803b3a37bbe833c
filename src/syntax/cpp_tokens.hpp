#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

struct Token {
  enum class Kind { word, number, text, symbol, directive };

  Kind kind = Kind::symbol;
  std::string text;  ///< For a directive, its tokens with single spaces: "# define N 1".
  int line = 0;
  int column = 0;
  int last_line = 0;
  std::size_t begin = 0;  ///< Byte offsets in the source.
  std::size_t end = 0;

  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::vector<Token>;

/// The tokens of C or C++ source, in a form that no formatter changes: no comments or line splices, adjacent strings
/// joined, and `>>` as two tokens. Accepts any bytes.
Tokens tokenize_cpp(std::string_view source);

/// The tokens of a directive after its `#`.
Tokens directive_tokens(const Token& directive);

/// What a string literal holds, in any language that escapes as C does.
std::string string_value(std::string_view literal);

/// The tokens' texts, each followed by a space.
std::string spell(std::span<const Token> tokens);

}  // namespace pawl
