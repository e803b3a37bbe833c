#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/coverage.hpp"
#include "syntax/cpp_tokens.hpp"

namespace pawl {

/// Reads the source files of one language. It runs none of the project's code. Safe to share between threads.
class Language {
 public:
  virtual ~Language() = default;

  [[nodiscard]] virtual bool owns(const std::string& file) const = 0;

  /// The text without comments and formatting. Throws if it does not parse.
  virtual std::string meaning(const std::string& text) = 0;

  /// The operators, numbers and words.
  virtual Tokens tokenize(const std::string& /*text*/) { return {}; }

  /// Nothing for a file whose functions cannot be told apart by coverage, such as a header.
  virtual std::optional<Outline> outline(const std::string& /*file*/, const std::string& /*text*/) { return {}; }

  /// The names that the text uses and nothing defines, where no compiler would refuse those.
  virtual std::set<std::string> undefined_names(const std::string& /*text*/) { return {}; }

  /// Whether a change takes a build to show, even to a test in another language.
  [[nodiscard]] virtual bool needs_a_build() const { return false; }

  /// Whether the end of a coverage arc is a line.
  [[nodiscard]] virtual bool arcs_end_at_lines() const { return false; }
};

}  // namespace pawl
