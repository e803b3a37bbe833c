#include "syntax/braced_source.hpp"

#include <fmt/format.h>
#include <map>

#include "base/grouping.hpp"

namespace pawl {

BracedSource::BracedSource(Dialect dialect, std::string_view text)
    : dialect_(dialect), tokens_(tokenize_braced(dialect, text)), partners_(all_positions(tokens_.size())) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (is_one_of(tokens_[i].text, {"(", "[", "{"})) open.push_back(i);
    if (!is_one_of(tokens_[i].text, {")", "]", "}"}) || open.empty()) continue;
    partners_[open.back()] = i;
    open.pop_back();
  }
  for (std::size_t i = 0; i + 1 < tokens_.size(); ++i) {
    if (const auto function = function_from(i)) functions_.push_back(*function);
  }
}

/// The function whose name is the token `at`, if it is one with a body.
std::optional<BracedSource::Function> BracedSource::function_from(std::size_t at) const {
  const Token& name = tokens_[at];
  const std::string before = at == 0 ? "" : tokens_[at - 1].text;
  const bool is_assigned = dialect_ == Dialect::javascript && is_one_of(tokens_[at + 1].text, {"=", ":"});
  if (name.kind != Token::Kind::word || (dialect_ == Dialect::rust && before != "fn") ||
      (dialect_ == Dialect::go && before != "func" && before != ")") ||
      is_one_of(name.text,
                {"if", "for", "while", "switch", "catch", "try", "synchronized", "function", "func", "async"}) ||
      before == "new" || (before == "." && !is_assigned) || !(is_assigned || contains("(<[", tokens_[at + 1].text)))
    return std::nullopt;
  bool is_function = !is_assigned;
  for (std::size_t i = at + 1; i < tokens_.size(); i = partners_[i] + 1) {
    const Token& token = tokens_[i];
    if (token == "{") return is_function ? std::optional(Function{name.text, at, partners_[i]}) : std::nullopt;
    is_function = is_function || token == "function" || (token == ">" && tokens_[i - 1] == "=");
    const bool is_new_line = token.line > tokens_[i - 1].last_line;
    if (is_one_of(token.text, {";", ")", "]", "}"}) ||
        (is_new_line && dialect_ != Dialect::rust && dialect_ != Dialect::java) ||
        (token == "," && dialect_ == Dialect::javascript) || (token == "-" && dialect_ == Dialect::java))
      break;
  }
  return std::nullopt;
}

bool BracedSource::ends_item(std::size_t last) const {
  const Token& token = tokens_[last];
  if (token == ";" || last + 1 == tokens_.size()) return true;
  const Token& next = tokens_[last + 1];
  if (dialect_ == Dialect::rust || dialect_ == Dialect::java) return token == "}" && next != ";" && next != "else";
  const bool goes_on =
      (token.kind == Token::Kind::symbol && !contains(")]}", token.text)) || next.kind == Token::Kind::symbol;
  return next.line > token.last_line && !goes_on;
}

std::vector<Item> BracedSource::items_between(std::size_t begin, std::size_t end) const {
  std::vector<Item> items;
  for (std::size_t i = begin; i < end;) {
    Item item{i, end};
    for (bool ended = false; i < end && !ended; i = partners_[i] + 1) {
      const Token& token = tokens_[i];
      if (token == "{" && item.body == end) item.body = i;
      const bool declares = is_one_of(token.text, {"fn", "func", "function", "mod", "const", "let", "var", "static",
                                                   "struct", "enum", "type", "class", "trait", "macro_rules"});
      if (item.name.empty() && item.body == end && declares) {
        item.keyword = token.text;
      } else if (item.name.empty() && item.body == end && !item.keyword.empty() && token.kind == Token::Kind::word &&
                 token != "mut") {
        item.name = token.text;
      }
      const bool is_inner_attribute =
          token == "[" && i == item.begin + 2 && tokens_[i - 1] == "!" && tokens_[i - 2] == "#";
      ended = is_inner_attribute || ends_item(partners_[i]);
    }
    item.end = std::min(i, end);
    item.body = std::min(item.body, item.end);
    items.push_back(item);
  }
  return items;
}

std::string BracedSource::function_at(int line, int column) const {
  std::string name;
  for (const auto& function : functions_) {
    const Token& first = tokens_[function.begin];
    const Token& last = tokens_[function.end];
    const bool starts_later = first.line > line || (first.line == line && column > 0 && first.column > column);
    const bool ends_earlier = last.line < line || (last.line == line && last.column < column);
    if (!starts_later && !ends_earlier) name = function.name;
  }
  return printable(name);
}

std::string BracedSource::statement_at(int line, int column) const {
  std::map<int, std::string> lines;
  std::string before_column;
  for (const auto& token : tokens_) {
    if (token.line > line) break;
    lines[token.line] += token.text + " ";
    if (token.line == line && token.column < column) before_column = lines[line];
  }
  const std::string text = lines[line];
  const std::string function = function_at(line, 0);
  const auto repeats = std::ranges::count_if(lines, [&](const auto& other) {
    return other.first < line && other.second == text && function_at(other.first, 0) == function;
  });
  return fmt::format("{}#{}", text.substr(before_column.size()), repeats);
}

}  // namespace pawl
