#include "syntax/cpp_source.hpp"

#include <re2/re2.h>

#include <utility>

namespace pawl {
namespace {

bool opens(const Token& token) { return token == "(" || token == "[" || token == "{"; }
bool closes(const Token& token) { return token == ")" || token == "]" || token == "}"; }
bool is_word(const Token& token) { return token.kind == Token::Kind::word; }

/// Words whose parentheses hold no parameters.
bool decorates(const Token& token) {
  return is_one_of(token.text,
                   {"__attribute__", "__declspec", "alignas", "decltype", "noexcept", "requires", "throw", "_Pragma"});
}

class Splitter {
 public:
  explicit Splitter(const Tokens& tokens) : tokens_(tokens) {}

  std::vector<Declaration> run() {
    while (at_ < tokens_.size()) {
      if (tokens_[at_].kind == Token::Kind::directive) {
        add(Declaration::Kind::directive, at_, at_ + 1);
      } else if (tokens_[at_] == "}") {
        close_scope();
      } else {
        declaration();
      }
    }
    return std::move(found_);
  }

 private:
  struct Scope {
    std::string name;
    std::optional<std::size_t> type;  ///< The class's place in `found_`.
  };

  /// What the tokens of a declaration have shown so far.
  struct Head {
    std::optional<std::size_t> parameters;
    std::optional<std::size_t> type_word;
    bool is_namespace = false;
    bool assigns = false;
    bool initializes_members = false;
  };

  Declaration& add(Declaration::Kind kind, std::size_t begin, std::size_t end) {
    const bool is_member = !scopes_.empty() && scopes_.back().type;
    at_ = end;
    return found_.emplace_back(
        Declaration{kind, begin, end, end, scopes_.empty() ? "" : scopes_.back().name, "", is_member});
  }

  void open_scope(const std::string& name, std::optional<std::size_t> type, std::size_t brace) {
    const std::string outer = scopes_.empty() ? "" : scopes_.back().name;
    scopes_.push_back({name.empty() ? outer : shorten(outer + name, 300) + "::", type});
    at_ = brace + 1;
  }

  void close_scope() {
    ++at_;
    if (scopes_.empty()) return;
    if (const auto type = scopes_.back().type) {
      // The declarators after a class, as in `} name;`, are part of it.
      while (at_ < tokens_.size() && tokens_[at_ - 1] != ";" && tokens_[at_] != "}") {
        at_ = (opens(tokens_[at_]) ? closing_bracket(tokens_, at_) : at_) + 1;
      }
      found_[*type].end = at_;
    }
    scopes_.pop_back();
  }

  [[nodiscard]] std::size_t skip_angles(std::size_t i) const {
    for (int depth = 0; i < tokens_.size() && tokens_[i] != ";" && tokens_[i] != "{"; ++i) {
      if (tokens_[i] == "<") ++depth;
      if (tokens_[i] == "(") i = closing_bracket(tokens_, i);
      if (tokens_[i] == ">" && --depth == 0) return i;
    }
    return i - 1;
  }

  /// Reads token `i` and returns the last one that belongs with it.
  std::size_t note(Head& head, std::size_t i) const {
    const Token& token = tokens_[i];
    if (token == "template" && i + 1 < tokens_.size() && tokens_[i + 1] == "<") return skip_angles(i + 1);
    if (token == "operator") {
      std::size_t open = i + 2;
      while (open < tokens_.size() && tokens_[open] != "(" && tokens_[open] != ";") ++open;
      if (open >= tokens_.size() || tokens_[open] != "(") return i;
      head.parameters = open;
      return closing_bracket(tokens_, open);
    }
    if (token == "namespace") head.is_namespace = true;
    if (token == "=") head.assigns = true;
    if (token == ":" && head.parameters && !head.type_word) head.initializes_members = true;
    if (is_one_of(token.text, {"class", "struct", "union"}) && (i == at_ || tokens_[i - 1] != "enum"))
      head.type_word = i;
    if (token == "(" && i > at_ && !decorates(tokens_[i - 1]) && !head.initializes_members && !head.assigns) {
      // The last parentheses count, since a macro may come first. A class's own attribute macro comes after its
      // keyword.
      const bool is_class_attribute = head.type_word && *head.type_word + 2 == i;
      if (!is_class_attribute) head = {.parameters = i};
    }
    return token == "(" || token == "[" ? closing_bracket(tokens_, i) : i;
  }

  void declaration() {
    Head head;
    std::size_t i = at_;
    for (; i < tokens_.size() && tokens_[i] != ";" && tokens_[i] != "}"; ++i) {
      const bool ends_label =
          tokens_[i] == ":" && i > at_ && is_one_of(tokens_[i - 1].text, {"public", "protected", "private"});
      if (ends_label) break;
      if (tokens_[i] != "{") {
        i = note(head, i);
      } else if (open_braces(head, i)) {
        return;
      } else {
        i = closing_bracket(tokens_, i);
      }
    }
    add(Declaration::Kind::other, at_, i < tokens_.size() && tokens_[i] != "}" ? i + 1 : i);
  }

  /// Returns false for the braces of an initializer or an enum, which the declaration goes on after.
  bool open_braces(const Head& head, std::size_t brace) {
    if (head.assigns || brace == at_) return false;
    const Token& before = tokens_[brace - 1];
    if (head.is_namespace || before.kind == Token::Kind::text) {
      open_scope(is_word(before) && before != "namespace" ? name_before(brace) : "", std::nullopt, brace);
      return true;
    }
    if (head.type_word && (!head.parameters || *head.parameters < *head.type_word)) {
      std::size_t end = *head.type_word + 1;
      while (end < brace && !is_one_of(tokens_[end].text, {":", "<", "final"})) ++end;
      const std::string name = end > *head.type_word + 1 ? name_before(end) : "";
      Declaration& type = add(Declaration::Kind::type, at_, tokens_.size());
      type.body = brace;
      type.name = name;
      open_scope(name, found_.size() - 1, brace);
      return true;
    }
    if (!head.parameters || (head.initializes_members && (is_word(before) || before == ">"))) return false;
    std::size_t close = closing_bracket(tokens_, brace);
    while (close + 2 < tokens_.size() && tokens_[close + 1] == "catch") {
      close = closing_bracket(tokens_, std::min(closing_bracket(tokens_, close + 2) + 1, tokens_.size() - 1));
    }
    const std::string name = name_before(*head.parameters);
    if (is_one_of(name, {"TEST_SUITE", "DOCTEST_TEST_SUITE"})) {
      open_scope("", std::nullopt, brace);
      return true;
    }
    Declaration& function = add(Declaration::Kind::function, at_, close + 1);
    function.body = brace;
    function.name = name;
    return true;
  }

  /// The qualified name that ends before token `end`, without template arguments.
  [[nodiscard]] std::string name_before(std::size_t end) const {
    std::string name;
    std::size_t i = end;
    for (std::size_t back = 1; back <= 3 && end >= at_ + back; ++back) {
      if (tokens_[end - back] == "operator") i = end - back + 1;
    }
    for (std::size_t k = i; k < end; ++k) name += tokens_[k].text;
    while (i > at_) {
      for (int depth = 0; i > at_ + 1 && (tokens_[i - 1] == ">" || depth > 0); --i) {
        depth += static_cast<int>(tokens_[i - 1] == ">") - static_cast<int>(tokens_[i - 1] == "<");
      }
      if (!is_word(tokens_[i - 1])) break;
      name.insert(0, tokens_[--i].text);
      if (i > at_ && tokens_[i - 1] == "~") name.insert(0, tokens_[--i].text);
      if (i < at_ + 2 || tokens_[i - 1] != "::") break;
      name.insert(0, tokens_[--i].text);
    }
    return name;
  }

  const Tokens& tokens_;
  std::size_t at_ = 0;
  std::vector<Scope> scopes_;
  std::vector<Declaration> found_;
};

bool opens_block(std::span<const Token> tokens, std::size_t brace) {
  return brace == 0 || tokens[brace - 1].kind == Token::Kind::directive ||
         is_one_of(tokens[brace - 1].text,
                   {")", ";", "{", "}", ":", "else", "do", "try", "const", "mutable", "noexcept", "override"});
}

/// Statements and the heads of control statements, without the braces between them.
std::vector<std::span<const Token>> statements_of(std::span<const Token> tokens) {
  std::vector<std::span<const Token>> statements;
  std::size_t begin = 0;
  const auto cut = [&](std::size_t end, std::size_t next) {
    if (end > begin) statements.push_back(tokens.subspan(begin, end - begin));
    begin = next;
  };
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token == "{" && !opens_block(tokens, i)) {
      i = closing_bracket(tokens, i);
    } else if (is_one_of(token.text, {";", "{", "}", "else", "do"}) || token.kind == Token::Kind::directive) {
      cut(i, i + 1);
    } else if (token == "(" && i > 0 && is_one_of(tokens[i - 1].text, {"if", "for", "while", "switch"})) {
      i = closing_bracket(tokens, i);
      cut(i + 1, i + 1);
    }
  }
  cut(tokens.size(), 0);
  return statements;
}

/// Whether the position lies at or before the end of `token`. An unknown column is the start of the line.
bool reaches(const Token& token, int line, int column) {
  const int width = static_cast<int>(token.end - token.begin);
  return token.last_line > line || (token.last_line == line && (token.line < line || token.column + width >= column));
}

}  // namespace

std::size_t closing_bracket(std::span<const Token> tokens, std::size_t open) {
  int depth = 0;
  int skipped_conditions = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Token::Kind::directive) {
      // Both arms of a conditional may open the same bracket, so only the first arm counts.
      if (token.text.starts_with(skipped_conditions == 0 ? "# el" : "# if")) ++skipped_conditions;
      if (token.text.starts_with("# endif") && skipped_conditions > 0) --skipped_conditions;
    } else if (skipped_conditions == 0) {
      depth += static_cast<int>(opens(token)) - static_cast<int>(closes(token));
      if (depth <= 0) return i;
    }
  }
  return tokens.size() - 1;
}

bool is_titled_test(std::string_view macro) {
  static const RE2 name(R"((CATCH_|DOCTEST_)?((TEMPLATE_(PRODUCT_|LIST_)?)?TEST_CASE|SCENARIO))"
                        R"((_METHOD|_FIXTURE|_PERSISTENT_FIXTURE|_TEMPLATE)?(_SIG)?)");
  return (contains(macro, "TEST_CASE") || contains(macro, "SCENARIO")) && RE2::FullMatch(std::string(macro), name);
}

std::size_t start_of_test(const CppSource& source, const Declaration& test) {
  if (!is_titled_test(test.name)) return test.body - std::string_view("M(s,n)").size();
  std::size_t start = test.body;
  while (start > test.begin && source.tokens()[start] != test.name) --start;
  return start;
}

std::string test_name_of(const CppSource& source, const Declaration& declaration) {
  if (declaration.kind == Declaration::Kind::function && is_titled_test(declaration.name)) {
    const auto head = source.slice(start_of_test(source, declaration), declaration.body);
    const auto title = std::ranges::find(head, Token::Kind::text, &Token::kind);
    return title == head.end() ? "" : string_value(title->text);
  }
  const bool is_test =
      declaration.kind == Declaration::Kind::function &&
      is_one_of(declaration.name, {"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TYPED_TEST_P", "GTEST_TEST"});
  if (!is_test || declaration.body < declaration.begin + 6) return "";
  return source.tokens()[declaration.body - 4].text + "." + source.tokens()[declaration.body - 2].text;
}

CppSource::CppSource(std::string_view text) : tokens_(tokenize_cpp(text)), declarations_(Splitter(tokens_).run()) {}

const Declaration* CppSource::function_at(int line, int column) const {
  const Declaration* found = nullptr;
  for (const auto& declaration : declarations_) {
    if (declaration.kind != Declaration::Kind::function) continue;
    if (tokens_[declaration.begin].line > line) break;
    if (tokens_[declaration.end - 1].last_line < line) continue;
    found = &declaration;
    if (reaches(tokens_[declaration.end - 1], line, column)) break;
  }
  return found;
}

std::string CppSource::function_name_at(int line, int column) const {
  const Declaration* function = function_at(line, column);
  if (function == nullptr) return "";
  const std::string test = test_name_of(*this, *function);
  return printable(test.empty() ? function->full_name() : test);
}

bool CppSource::defines(const std::string& full_name) const {
  return std::ranges::any_of(declarations_, [&](const Declaration& declaration) {
    return declaration.kind == Declaration::Kind::function && declaration.full_name() == full_name;
  });
}

std::string CppSource::statement_at(int line, int column) const {
  const Declaration* function = function_at(line, column);
  auto statements = statements_of(function == nullptr ? std::span(tokens_) : slice(function->begin, function->end));
  // In a function of one line, a position with no column means its first statement and not its head.
  const bool skip_head =
      function != nullptr && column == 0 && statements.size() > 1 && statements[1].front().line == line;
  const auto hit = std::find_if(statements.begin() + static_cast<int>(skip_head), statements.end(),
                                [&](const auto& statement) { return reaches(statement.back(), line, column); });
  if (hit == statements.end()) return "}";
  const std::string text = spell(*hit);
  const auto repeats =
      std::count_if(statements.begin(), hit, [&](const auto& earlier) { return spell(earlier) == text; });
  return text + "#" + std::to_string(repeats);
}

const CppSource& CppSources::operator[](const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = sources_.find(file); found != sources_.end()) return found->second;
  return sources_.emplace(file, CppSource(try_read_file(root_ / file).value_or(""))).first->second;
}

}  // namespace pawl
