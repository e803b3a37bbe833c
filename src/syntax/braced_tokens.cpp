#include <re2/re2.h>

#include "base/paths.hpp"
#include "syntax/braced_source.hpp"

namespace pawl {
namespace {

class BracedScanner {
 public:
  BracedScanner(Dialect dialect, std::string_view text) : dialect_(dialect), text_(text) {}

  Tokens run() {
    if (text_.starts_with("\xEF\xBB\xBF")) line_start_ = at_ = 3;
    while (at_ < text_.size()) {
      const std::size_t begin = at_;
      const std::optional<Token::Kind> kind = skip_one();
      Token token{
          kind.value_or(Token::Kind::symbol), "", line_, static_cast<int>(begin - line_start_) + 1, 0, begin, at_};
      for (std::size_t i = begin; i < at_; ++i) {
        if (text_[i] == '\n') ++line_, line_start_ = i + 1;
      }
      if (!kind) continue;
      token.last_line = line_;
      token.text = replace_all(trim(text_.substr(begin, at_ - begin)), "\r\n", "\n");
      tokens_.push_back(std::move(token));
    }
    return std::move(tokens_);
  }

 private:
  bool take(const RE2& pattern) {
    re2::StringPiece rest(text_.data() + at_, text_.size() - at_);
    if (!RE2::Consume(&rest, pattern)) return false;
    at_ = text_.size() - rest.size();
    return true;
  }

  [[nodiscard]] bool is_at(std::string_view start) const { return text_.substr(at_).starts_with(start); }

  void skip_past(std::string_view end) {
    const auto found = text_.find(end, at_);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  /// Nothing for space or a comment.
  std::optional<Token::Kind> skip_one() {
    const std::size_t begin = at_;
    if (std::isspace(static_cast<unsigned char>(text_[at_])) != 0) return ++at_, std::nullopt;
    if (is_at("//") || is_at("/*")) {
      static const RE2 steering(R"(^//go:|^// ?\+build|@(jest|vitest)-environment)", RE2::Latin1);
      if (is_at("//")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else {
        skip_block_comment();
      }
      const bool steers = RE2::PartialMatch(std::string(text_.substr(begin, at_ - begin)), steering);
      return steers ? std::optional(Token::Kind::directive) : std::nullopt;
    }
    if (skip_literal()) return Token::Kind::text;
    static const RE2 word(R"([\w$\x80-\xff]+)", RE2::Latin1);
    if (take(word))
      return std::isdigit(static_cast<unsigned char>(text_[begin])) != 0 ? Token::Kind::number : Token::Kind::word;
    return ++at_, Token::Kind::symbol;
  }

  void skip_block_comment() {
    at_ += 2;
    for (int depth = 1; depth > 0 && at_ < text_.size();) {
      const int step = is_at("*/") ? -1 : static_cast<int>(dialect_ == Dialect::rust && is_at("/*"));
      depth += step;
      at_ += step == 0 ? 1 : 2;
    }
  }

  bool skip_literal() {
    static const RE2 on_one_line(R"re((?s)"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*')re", RE2::Latin1);
    static const RE2 rust_plain(R"re((?s)"(\\.|[^"\\])*"|'(\\.[^'\n]*|[^'\\]|[\xc0-\xff][\x80-\xbf]+)')re",
                                RE2::Latin1);
    static const RE2 rust_raw(R"re([bc]?r#*")re", RE2::Latin1);
    static const RE2 java_block(R"re((?s)"""(\\.|[^\\])*?""")re", RE2::Latin1);
    static const RE2 go_raw("`[^`]*`", RE2::Latin1);
    static const RE2 regex(R"(/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\[\n])+/)", RE2::Latin1);
    const std::size_t begin = at_;
    switch (dialect_) {
      case Dialect::go: return take(on_one_line) || take(go_raw);
      case Dialect::java: return take(java_block) || take(on_one_line);
      case Dialect::javascript:
        if (is_at("`")) return skip_template(), true;
        return take(on_one_line) || (is_at("/") && expects_value() && take(regex));
      case Dialect::rust: break;
    }
    if (!take(rust_raw)) return take(rust_plain);
    skip_past("\"" + std::string(std::ranges::count(text_.substr(begin, at_ - begin), '#'), '#'));
    return true;
  }

  /// Where a slash starts a regular expression, and neither divides nor closes a tag.
  [[nodiscard]] bool expects_value() const {
    if (tokens_.empty()) return true;
    const Token& last = tokens_.back();
    return last.kind == Token::Kind::symbol ? !contains(")]}<", last.text)
                                            : is_one_of(last.text, {"return", "case", "typeof"});
  }

  void skip_template() {
    std::string open = "`";
    for (++at_; !open.empty() && at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      const bool in_text = open.back() == '`';
      if (c == '\\') {
        ++at_;
      } else if (c == (in_text ? '`' : '}')) {
        open.pop_back();
      } else if (in_text ? c == '{' && text_[at_ - 1] == '$' : c == '{' || c == '`') {
        open += c;
      }
    }
    at_ = std::min(at_, text_.size());
  }

  Dialect dialect_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  Tokens tokens_;
};

}  // namespace

std::optional<Dialect> dialect_of(std::string_view file) {
  const std::string_view extension = extension_of(file);
  if (extension == "go") return Dialect::go;
  if (extension == "rs") return Dialect::rust;
  if (extension == "java") return Dialect::java;
  if (is_one_of(extension, {"js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"})) return Dialect::javascript;
  return std::nullopt;
}

Tokens tokenize_braced(Dialect dialect, std::string_view text) { return BracedScanner(dialect, text).run(); }

}  // namespace pawl
