#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "syntax/cpp_tokens.hpp"

namespace pawl {

/// A declaration or directive, as a range of tokens.
struct Declaration {
  enum class Kind { other, function, type, directive };

  Kind kind = Kind::other;
  std::size_t begin = 0;
  std::size_t body = 0;  ///< The opening brace of a function or type.
  std::size_t end = 0;
  std::string scope;  ///< The namespaces and classes around it, such as "a::B::".
  std::string name;   ///< Of a function, as written: "f" or "B::f".
  bool is_member = false;

  [[nodiscard]] std::string full_name() const { return scope + name; }
};

/// A C or C++ file, divided into declarations by its brackets alone: no preprocessing, no types, no failure.
class CppSource {
 public:
  explicit CppSource(std::string_view text);

  [[nodiscard]] const Tokens& tokens() const { return tokens_; }

  /// In order; a class comes before its members.
  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }
  [[nodiscard]] std::span<const Token> slice(std::size_t begin, std::size_t end) const {
    return std::span(tokens_).subspan(begin, end - begin);
  }

  [[nodiscard]] const Declaration* function_at(int line, int column = 0) const;

  /// The function's name, or "". A test goes by its own name, and not by that of the macro which declares it.
  [[nodiscard]] std::string function_name_at(int line, int column) const;
  [[nodiscard]] bool defines(const std::string& full_name) const;

  /// The statement at a position, as "tokens#n" for its nth repeat in the function. A `column` of 0 is unknown.
  [[nodiscard]] std::string statement_at(int line, int column) const;

 private:
  Tokens tokens_;
  std::vector<Declaration> declarations_;
};

/// Parses each file below a root once. Safe to share between threads.
class CppSources {
 public:
  explicit CppSources(fs::path root) : root_(std::move(root)) {}

  /// An empty source if there is no such file.
  const CppSource& operator[](const std::string& file);

 private:
  fs::path root_;
  std::mutex mutex_;
  std::map<std::string, CppSource> sources_;
};

/// Whether this macro of Catch2 or doctest declares a test by its title.
bool is_titled_test(std::string_view macro);

/// "Suite.Name" if the declaration is a GoogleTest test, the title if it is one of Catch2 or doctest, else "".
std::string test_name_of(const CppSource& source, const Declaration& declaration);

/// The index of the macro's name in such a test.
std::size_t start_of_test(const CppSource& source, const Declaration& test);

/// The index of the bracket that closes the one at `open`, or of the last token.
std::size_t closing_bracket(std::span<const Token> tokens, std::size_t open);

}  // namespace pawl
