#pragma once

#include <optional>
#include <span>

#include "base/text.hpp"
#include "syntax/cpp_tokens.hpp"

namespace pawl {

/// The languages that pawl reads by their tokens and brackets alone.
enum class Dialect { go, java, javascript, rust };

std::optional<Dialect> dialect_of(std::string_view file);

/// Without comments, but for those that steer a tool. Each symbol is one byte. Accepts any bytes.
Tokens tokenize_braced(Dialect dialect, std::string_view text);

/// A declaration or statement, as a range of tokens.
struct Item {
  std::size_t begin = 0;
  std::size_t body = 0;  ///< Its first brace outside other brackets, or `end`.
  std::size_t end = 0;
  std::string keyword;  ///< Such as fn, mod or const; "" for a statement.
  std::string name;
};

/// A file in one of these languages. No text is an error.
class BracedSource {
 public:
  BracedSource(Dialect dialect, std::string_view text);

  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  [[nodiscard]] std::span<const Token> slice(std::size_t begin, std::size_t end) const {
    return std::span(tokens_).subspan(begin, end - begin);
  }
  /// The index of the bracket that closes the one at `open`; for any other token, its own.
  [[nodiscard]] std::size_t partner(std::size_t open) const { return partners_[open]; }
  [[nodiscard]] std::vector<Item> items() const { return items_between(0, tokens_.size()); }
  [[nodiscard]] std::vector<Item> items_between(std::size_t begin, std::size_t end) const;

  /// The name of the innermost named function at a position, or "". A `column` of 0 is unknown.
  [[nodiscard]] std::string function_at(int line, int column) const;
  /// The line's tokens from that position on, and how often they stood before in a function of that name.
  [[nodiscard]] std::string statement_at(int line, int column) const;

 private:
  struct Function {
    std::string name;
    std::size_t begin;
    std::size_t end;
  };

  [[nodiscard]] bool ends_item(std::size_t last) const;
  [[nodiscard]] std::optional<Function> function_from(std::size_t at) const;

  Dialect dialect_;
  Tokens tokens_;
  std::vector<std::size_t> partners_;
  std::vector<Function> functions_;
};

}  // namespace pawl
