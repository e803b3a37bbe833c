#include "syntax/cpp_names.hpp"

#include <set>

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
    if (token == "[" && i > 0 && is_one_of(tokens[i - 1].text, {"auto", "&"}) && !in_initializer) {
      for (std::size_t k = i + 1; k < closing_bracket(tokens, i); k += 2) names.push_back(tokens[k].text);
    }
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

bool is_passive(const CppSource& source, const Declaration& member, const Declaration& type) {
  const auto head = source.slice(member.begin, member.body);
  if (member.kind == Declaration::Kind::function) {
    const bool is_hook = contains(member.name, type.name) || member.name.starts_with("SetUp") ||
                         member.name.starts_with("TearDown") || member.name.starts_with("operator");
    return !is_hook && !is_in("override", head) && !is_in("virtual", head);
  }
  if (member.kind != Declaration::Kind::other || head.empty()) return false;
  // The constructor of any other type, or a call in an initializer, may set the scene for every test.
  const auto first = std::ranges::find_if(head, [](const Token& token) {
    return !is_one_of(token.text, {"static", "const", "constexpr", "inline"});
  });
  const bool is_plain =
      first != head.end() && (is_keyword(first->text) || *first == "std" || first->text.ends_with("_t"));
  return head.back() == ":" || (is_plain && !is_in("(", head) && !is_in("new", head) && !is_in("enum", head));
}

bool is_condition(const Tokens& directive) {
  return !directive.empty() && (directive.front().text.starts_with("if") || directive.front().text.starts_with("elif"));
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
  if (instantiates_tests(tokens.front()) && tokens.size() > 4) return {tokens[tokens[2] == "," ? 3 : 4].text};
  if (first == "REGISTER_TYPED_TEST_SUITE_P") return {};  // GoogleTest insists that it lists every test.
  if (contains(first, "TYPED_TEST_") && tokens.size() > 2) return {tokens[2].text};
  if (first.starts_with("MATCHER") && tokens.size() > 2) return {tokens[2].text};
  if (first == "using" && tokens.size() > 1 && tokens[1] == "namespace")
    return {"using " + tokens[tokens.size() - 2].text};

  const bool is_other = declaration.kind == Declaration::Kind::other;
  Strings names = is_other ? declarator_names(tokens) : split(declaration.name, "::");
  // A macro that declares something mostly takes the name first.
  const auto is_macro_call = [&](std::size_t i) {
    return i + 2 < tokens.size() && tokens[i + 1] == "(" &&
           std::ranges::none_of(tokens[i].text, [](char c) { return c >= 'a' && c <= 'z'; });
  };
  for (std::size_t i = 0; is_macro_call(i); i = closing_bracket(tokens, i + 1) + 1) names.push_back(tokens[i + 2].text);
  if (is_in("AddGlobalTestEnvironment", tokens) && is_other) names.emplace_back(global_environment);
  if (is_other) return names;
  if (declaration.kind == Declaration::Kind::type && declaration.body < declaration.end) {
    const std::size_t close = std::min(closing_bracket(source.tokens(), declaration.body) + 1, declaration.end);
    append(names, declarator_names(source.slice(close, declaration.end)));
  }
  // No name calls an operator. Any but the one that prints may decide whether a test passes.
  const std::string own = split(declaration.name, "::").back();
  if (own.starts_with("operator") && own != "operator<<") names.emplace_back("operator");
  return names;
}

std::vector<Declaration> passive_members(const CppSource& source, const Declaration& type) {
  const auto head = source.slice(type.begin, type.body);
  if (type.kind != Declaration::Kind::type || !(is_in("Test", head) || is_in("TestWithParam", head))) return {};
  std::vector<Declaration> members;
  for (const auto& member : source.declarations()) {
    const bool is_own = member.begin > type.body && member.end < type.end && member.scope == type.full_name() + "::";
    if (is_own && is_passive(source, member, type)) members.push_back(member);
  }
  return members;
}

Strings local_names(const Tokens& function) {
  if (std::ranges::any_of(function, [](const Token& token) { return token.text.starts_with('#'); })) return {};
  Strings locals;
  std::set<std::string> seen;
  int depth = 0;
  for (std::size_t i = 1; i + 1 < function.size(); ++i) {
    const std::string& name = function[i].text;
    const std::string& before = function[i - 1].text;
    if (name == "extern") return {};
    if (name == "{" || name == "(") ++depth;
    if (name == "}" || name == ")") --depth;
    if (is_one_of(before, {"::", "->", "."})) std::erase(locals, name);
    const bool is_type = is_keyword(before) || before.ends_with("_t") ||
                         (i > 2 && function[i - 2] == "::" && !is_one_of(before, {"new", "*", "~"}));
    const bool declares = depth == 1 && is_type && is_one_of(function[i + 1].text, {"=", "{"});
    if (function[i].kind == Token::Kind::word && seen.insert(name).second && declares) locals.push_back(name);
  }
  return locals;
}

std::vector<std::string> conditions_of(const Tokens& tokens) {
  std::vector<std::string> conditions(tokens.size());
  Strings open{""};
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string& text = tokens[i].text;
    const bool is_directive = tokens[i].kind == Token::Kind::directive;
    if (is_directive && text.starts_with("# if")) {
      const bool is_guard = i == static_cast<std::size_t>(tokens[0].text == "# pragma once") && i + 1 < tokens.size() &&
                            tokens[i + 1].text == replace_all(text, "# ifndef ", "# define ");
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

std::set<std::string> macros_deciding(const CppSource& source, int line) {
  const Declaration* function = source.function_at(line);
  if (function == nullptr) return {};
  std::vector<Tokens> open;
  std::set<std::string> names;
  const auto add_names = [&](const Tokens& condition) {
    for (const auto& word : condition) names.insert(word.text);
  };
  for (std::size_t i = 0; i < function->end; ++i) {
    if (i == function->begin) std::ranges::for_each(open, add_names);
    const Token& token = source.tokens()[i];
    const Tokens words = token.kind == Token::Kind::directive ? directive_tokens(token) : Tokens();
    if (words.empty()) continue;
    if (words.front().text.starts_with("if")) open.emplace_back();
    if (open.empty()) continue;
    if (is_condition(words)) append(open.back(), words);
    if (is_condition(words) && i >= function->begin) add_names(words);
    if (words.front() == "endif") open.pop_back();
  }
  return names;
}

bool tests_macro(const Tokens& tokens, const std::string& name) {
  return std::ranges::any_of(tokens, [&](const Token& token) {
    const Tokens words =
        token.kind == Token::Kind::directive && contains(token.text, name) ? directive_tokens(token) : Tokens();
    return is_condition(words) && is_in(name, words);
  });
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
