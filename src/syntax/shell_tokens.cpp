#include "syntax/shell_tokens.hpp"

#include <re2/re2.h>
#include <utility>

#include "base/text.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// The index just past the quoted text that opens at `open`.
std::size_t end_of_quote(std::string_view text, std::size_t open) {
  for (std::size_t i = open + 1; i < text.size(); ++i) {
    if (text[i] == text[open]) return i + 1;
    if (text[i] == '\\' && text[open] != '\'') ++i;
  }
  return text.size();
}

void add_word(Strings& words, std::string word) {
  // A line end and a single semicolon are one thing, and neither matters where no command has to end.
  const bool needless =
      words.empty() || is_one_of(words.back(), {";", ";;", "{", "(", "|", "||", "&&", "then", "do", "else", "in"});
  if (word == "\n") word = ";";
  if (word == ";" && needless) return;
  if (word == ";;" && !words.empty() && words.back() == ";") words.pop_back();
  words.push_back(std::move(word));
}

/// Whether the closing parenthesis that ends `words` follows `in` or `;;` and a list of patterns.
bool ends_case_pattern(const Strings& words) {
  std::size_t first = words.size() - 1;
  while (first >= 3 && words[first - 2] == "|") first -= 2;
  return first >= 2 && is_one_of(words[first - 2], {"in", ";;"});
}

class ShellLanguage : public Language {
 public:
  [[nodiscard]] bool owns(const std::string& file) const override {
    return file.ends_with(".sh") || is_build_script(file);
  }

  /// Indentation stays, since it means something to Make.
  std::string meaning(const std::string& text) override {
    static const RE2 comment(R"(^\s*#([^\[\]!].*)?$|^([^'"]*?)\s+#\s.*$|\s+$)", RE2::Latin1);
    Strings lines = split_lines(clean_text(text));
    for (auto& line : lines) RE2::Replace(&line, comment, R"(\2)");
    std::erase(lines, "");
    return join(lines, "\n");
  }
};

}  // namespace

std::string normalize_shell(std::string_view script) {
  const std::string text = clean_text(script);
  constexpr std::string_view operators = ";&|<>()\n";
  Strings words;
  std::string word;
  const auto finish_word = [&] {
    if (!word.empty()) words.push_back(std::exchange(word, ""));
  };
  for (std::size_t i = 0; i < text.size();) {
    const char c = text[i];
    std::size_t next = i + 1;
    if (text.compare(i, 2, "<<") == 0) return join(words, " ") + word + text.substr(i);  // A here-document is all data.
    if (text.compare(i, 2, "\\\n") == 0) {
      ++next;
    } else if (c == '#' && word.empty()) {
      next = std::min(text.find('\n', i), text.size());
    } else if (c == ' ' || c == '\t') {
      finish_word();
    } else if (contains(operators, text.substr(i, 1))) {
      const bool names_descriptor = (c == '<' || c == '>') && word.size() == 1 && word[0] >= '0' && word[0] <= '9';
      if (names_descriptor) word += "fd";
      finish_word();
      if (next < text.size() && text[next] == c && contains(";&|>", text.substr(i, 1))) ++next;
      add_word(words, text.substr(i, next - i));
      if (c == ')' && ends_case_pattern(words)) words.emplace_back(";");
    } else {
      if (c == '\\') next = std::min(next + 1, text.size());
      if (c == '\'' || c == '"' || c == '`') next = end_of_quote(text, i);
      word += text.substr(i, next - i);
    }
    i = next;
  }
  finish_word();
  add_word(words, ";");
  return join(words, " ");
}

std::unique_ptr<Language> make_shell_language() { return std::make_unique<ShellLanguage>(); }

}  // namespace pawl
