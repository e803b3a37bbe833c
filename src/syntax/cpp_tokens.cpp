#include "syntax/cpp_tokens.hpp"

#include <cctype>

#include "base/text.hpp"

namespace pawl {
namespace {

bool continues_word(char c) { return is_word_char(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Lexer {
 public:
  Lexer(std::string_view source, bool with_directives) : source_(source), with_directives_(with_directives) {
    if (source_.starts_with("\xEF\xBB\xBF")) at_ = line_start_ = 3;
    skip_splices();
  }

  Tokens run() {
    Tokens tokens;
    for (skip_blanks(true); !done(); skip_blanks(true)) {
      const bool starts_line = tokens.empty() || tokens.back().last_line < line_;
      Token token = with_directives_ && starts_line && peek() == '#' ? directive() : next();
      if (!tokens.empty() && joins(tokens.back(), token)) {
        Token& first = tokens.back();
        first.text.pop_back();
        first.text += token.text.substr(1);
        first.last_line = token.last_line;
        first.end = token.end;
      } else {
        tokens.push_back(std::move(token));
      }
    }
    return tokens;
  }

 private:
  /// A numeric escape at the seam could swallow digits of the second string, so such a pair stays apart.
  static bool joins(const Token& first, const Token& second) {
    const auto is_plain = [](const Token& token) {
      return token.kind == Token::Kind::text && token.text.size() > 1 && token.text.front() == '"' &&
             token.text.back() == '"';
    };
    if (!is_plain(first) || !is_plain(second)) return false;
    const std::string_view tail =
        std::string_view(first.text).substr(first.text.size() - std::min<std::size_t>(first.text.size(), 4));
    const auto escape = tail.rfind('\\');
    const bool open_escape = escape != std::string_view::npos && escape + 1 < tail.size() &&
                             (is_digit(tail[escape + 1]) || tail[escape + 1] == 'x');
    return !open_escape || std::isxdigit(static_cast<unsigned char>(second.text[1])) == 0;
  }

  [[nodiscard]] bool done() const { return at_ >= source_.size(); }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }

  void step() {
    if (source_[at_++] != '\n') return;
    ++line_;
    line_start_ = at_;
  }

  void skip_splices() {
    while (peek() == '\\') {
      const auto end = source_.find_first_not_of(" \t\r", at_ + 1);
      if (end == std::string_view::npos || source_[end] != '\n') return;
      while (at_ <= end) step();
    }
  }

  char take() {
    const char c = peek();
    step();
    token_end_ = at_;
    token_line_ = line_;
    skip_splices();
    return c;
  }

  /// To a compiler a carriage return ends a line too, and with it a comment.
  [[nodiscard]] bool at_line_end() const { return done() || peek() == '\n' || peek() == '\r'; }

  void skip_blanks(bool across_lines) {
    while (!done() && (across_lines || !at_line_end())) {
      if (sees("//")) {
        while (!at_line_end()) take();
      } else if (sees("/*")) {
        const auto close = source_.find("*/", at_ + 2);
        while (at_ < (close == std::string_view::npos ? source_.size() : close + 2)) step();
        skip_splices();
      } else if (std::isspace(static_cast<unsigned char>(peek())) != 0) {
        take();
      } else {
        return;
      }
    }
  }

  [[nodiscard]] Token start(Token::Kind kind) const {
    return {kind, "", line_, static_cast<int>(at_ - line_start_) + 1, line_, at_, at_};
  }

  Token directive() {
    Token token = start(Token::Kind::directive);
    token.text = take();
    int count = 0;
    for (skip_blanks(false); !at_line_end(); skip_blanks(false), ++count) {
      const bool names_macro = count == 1 && token.text == "# define";
      token.text += " " + next().text;
      if (names_macro && peek() == '(') token.text += take();  // `F(x)` takes a parameter; `F (x)` does not.
    }
    token.last_line = line_;
    token.end = at_;
    return token;
  }

  Token next() {
    Token token = start(Token::Kind::symbol);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      number(token);
    } else if (continues_word(peek())) {
      token.kind = Token::Kind::word;
      while (continues_word(peek())) token.text += take();
      if (peek() == '"' && is_one_of(token.text, {"R", "LR", "uR", "UR", "u8R"})) raw_string(token);
    } else if (peek() == '"' || peek() == '\'') {
      quoted(token);
    } else {
      symbol(token);
    }
    token.last_line = token_line_;
    token.end = token_end_;
    return token;
  }

  void number(Token& token) {
    token.kind = Token::Kind::number;
    const auto continues = [&] {
      const bool sign = (peek() == '+' || peek() == '-') && contains("eEpP", std::string_view(&token.text.back(), 1));
      return continues_word(peek()) || peek() == '.' || sign || (peek() == '\'' && is_word_char(peek(1)));
    };
    for (token.text = take(); continues();) token.text += take();
  }

  void quoted(Token& token) {
    token.kind = Token::Kind::text;
    const char quote = take();
    token.text = quote;
    while (!at_line_end()) {
      const char c = take();
      token.text += c;
      if (c == quote) return;
      if (c == '\\' && !at_line_end()) token.text += take();
    }
  }

  void raw_string(Token& token) {
    const auto open = source_.substr(at_, 18).find('(');
    if (open == std::string_view::npos) return;
    const std::string closer = ")" + std::string(source_.substr(at_ + 1, open - 1)) + "\"";
    const auto close = source_.find(closer, at_ + open);
    const std::size_t end = close == std::string_view::npos ? source_.size() : close + closer.size();
    token.kind = Token::Kind::text;
    token.text += replace_all(source_.substr(at_, end - at_), "\r\n", "\n");
    while (at_ + 1 < end) step();
    take();
  }

  void symbol(Token& token) {
    std::size_t length = 1;
    for (const std::string_view known : {"<<=", "<=>", "...", "->*", "::", "->", "++", "--", "<<", "<=", ">=", "==",
                                         "!=",  "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"}) {
      if (length == 1 && known[0] == peek() && sees(known)) length = known.size();
    }
    while (token.text.size() < length) token.text += take();
  }

  std::string_view source_;
  bool with_directives_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  std::size_t token_end_ = 0;
  int token_line_ = 1;
};

}  // namespace

Tokens tokenize_cpp(std::string_view source) { return Lexer(source, true).run(); }

Tokens directive_tokens(const Token& directive) {
  return Lexer(std::string_view(directive.text).substr(1), false).run();
}

std::string string_value(std::string_view literal) {
  const std::size_t open = literal.find_first_of("\"'`");
  if (open == std::string_view::npos || literal.size() < open + 2) return "";
  const std::string_view inner = literal.substr(open + 1, literal.size() - open - 2);
  if (const auto first = inner.find('('); literal.substr(0, open).ends_with('R') && first != std::string_view::npos)
    return std::string(inner.substr(first + 1, inner.rfind(')') - first - 1));
  std::string value;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const bool is_escaped = inner[i] == '\\' && i + 1 < inner.size();
    const char c = inner[is_escaped ? ++i : i];
    value += is_escaped && c == 'n' ? '\n' : is_escaped && c == 't' ? '\t' : c;
  }
  return value;
}

std::string spell(std::span<const Token> tokens) {
  std::string text;
  for (const auto& token : tokens) text.append(token.text).append(token.kind == Token::Kind::directive ? "\n" : " ");
  return text;
}

}  // namespace pawl
