#include "targets/native/cpp_names.hpp"

namespace pawl {
namespace {

bool is_keyword(const std::string& word) {
  return is_one_of(word, {"const",    "constexpr", "static",        "inline",        "extern", "volatile", "int",
                          "char",     "long",      "short",         "unsigned",      "signed", "bool",     "void",
                          "auto",     "float",     "double",        "enum",          "class",  "struct",   "noexcept",
                          "operator", "decltype",  "static_assert", "__attribute__", "final",  "template"});
}

/// Variables, prototypes, aliases and enumerators: the words that a declarator's punctuation follows.
Strings declarator_names(std::span<const Token> tokens) {
  Strings names;
  const bool is_enum = is_in("enum", tokens.first(std::min<std::size_t>(2, tokens.size())));
  bool in_initializer = false;
  int angles = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool is_pointer_name = token == "(" && i + 2 < tokens.size() && tokens[i + 1] == "*";
    if (is_pointer_name && !in_initializer) names.push_back(tokens[i + 2].text);
    if (token == "(" || token == "[" || (token == "{" && !is_enum)) i = closing_bracket(tokens, i);
    if (token == "<" && !in_initializer) ++angles;
    if (token == ">" && angles > 0) --angles;
    if (token == "=" || token == ",") in_initializer = token == "=" && angles == 0;
    const bool ends_name =
        i + 1 < tokens.size() && is_one_of(tokens[i + 1].text, {"=", ";", "(", "[", "{", ",", "}", ":"});
    if (token.kind == Token::Kind::word && ends_name && !in_initializer && angles == 0 && !is_keyword(token.text)) {
      names.push_back(token.text);
    }
  }
  return names;
}

}  // namespace

std::string included_header(const Token& token) {
  constexpr std::string_view keyword = "# include ";
  if (token.kind != Token::Kind::directive || !token.text.starts_with(keyword)) return "";
  const std::string header = token.text.substr(keyword.size());
  return header.starts_with('<') ? replace_all(header, " ", "") : header;
}

std::string macro_name_of(const Token& token) {
  if (token.kind != Token::Kind::directive ||
      !(token.text.starts_with("# define ") || token.text.starts_with("# undef ")))
    return "";
  return split(split(token.text, " ").at(2), "(").front();
}

Strings declared_names(const CppSource& source, const Declaration& declaration) {
  const auto tokens = source.slice(declaration.begin, declaration.end);
  if (declaration.kind == Declaration::Kind::directive) {
    const std::string macro = macro_name_of(tokens.front());
    return macro.empty() ? Strings() : Strings{macro};
  }
  if (!test_name_of(source, declaration).empty() || tokens.empty()) return {};
  const std::string& first = tokens.front().text;
  if (first.starts_with("INSTANTIATE_") && tokens.size() > 4) return {tokens[4].text};
  if (contains(first, "TYPED_TEST_") && tokens.size() > 2) return {tokens[2].text};
  if (first.starts_with("MATCHER") && tokens.size() > 2) return {tokens[2].text};
  if (first == "using" && tokens.size() > 1 && tokens[1] == "namespace") return {};
  if (declaration.kind == Declaration::Kind::other) return declarator_names(tokens);

  Strings names = split(declaration.name, "::");
  if (declaration.kind == Declaration::Kind::type && declaration.body < declaration.end) {
    const std::size_t close = std::min(closing_bracket(source.tokens(), declaration.body) + 1, declaration.end);
    append(names, declarator_names(source.slice(close, declaration.end)));
  }
  // No name calls an operator. Any but the one that prints may decide whether a test passes.
  if (names.back().starts_with("operator") && names.back() != "operator<<") names.emplace_back("operator");
  return names;
}

std::vector<std::string> conditions_of(const Tokens& tokens) {
  std::vector<std::string> conditions(tokens.size());
  Strings open{""};
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string& text = tokens[i].text;
    const bool is_directive = tokens[i].kind == Token::Kind::directive;
    if (is_directive && text.starts_with("# if")) {
      const bool is_guard =
          i == 0 && tokens.size() > 1 && tokens[1].text == replace_all(text, "# ifndef ", "# define ");
      open.push_back(shorten(open.back() + (is_guard ? "" : text + "\n"), 4096));
    } else if (is_directive && text.starts_with("# el")) {
      open.back() = shorten(open.back() + text + "\n", 4096);
    } else if (is_directive && text.starts_with("# endif") && open.size() > 1) {
      open.pop_back();
    }
    conditions[i] = open.back();
  }
  return conditions;
}

bool holds_only_tests(const CppSource& source) {
  return std::ranges::all_of(source.declarations(), [&](const Declaration& declaration) {
    const auto tokens = source.slice(declaration.begin, declaration.end);
    if (declaration.kind == Declaration::Kind::directive) return included_header(tokens.front()).starts_with('<');
    if (declaration.kind == Declaration::Kind::other) return spell(tokens).starts_with("extern \"C\" int LLVMFuzzer");
    return !test_name_of(source, declaration).empty() &&
           std::ranges::none_of(tokens, [](const Token& token) { return token.kind == Token::Kind::directive; });
  });
}

}  // namespace pawl
