#include "undo/conditions.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"
#include "model/symptom.hpp"

namespace pawl {
namespace {

/// What an `if` asks, as offsets in some text.
struct Condition {
  std::size_t begin;
  std::size_t end;
  Strings terms;
};

/// Where the head of an `if` ends: at its colon or brace, or in C and its kin at its own closing parenthesis.
std::size_t end_of_head(const std::string& text, std::size_t at, bool ends_in_colon) {
  const bool is_bracketed = text[at] == '(' && !ends_in_colon;
  for (int depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && c == (ends_in_colon ? ':' : '{')) return at;
    if (depth == 0 && (c == ';' || (c == '\n' && ends_in_colon && text[at - 1] != '\\'))) break;
    if (c == '"' || c == '\'') at = std::min(text.find(c, at + 1), text.size());
    depth += contains("([{", {&c, 1}) ? 1 : contains(")]}", {&c, 1}) ? -1 : 0;
    if (is_bracketed && depth == 0) return at + 1;
  }
  return std::string::npos;
}

std::vector<Condition> conditions_in(const std::string& text, bool ends_in_colon) {
  static const RE2 keyword(R"((?m)^[ \t]*(?:\} *)?(?:else +|el)?if\b *()[^\n])", RE2::Latin1);
  std::vector<Condition> found;
  re2::StringPiece head;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, keyword, &head);) {
    const std::size_t begin = head.data() - text.data();
    const std::size_t end = end_of_head(text, begin, ends_in_colon);
    if (end == std::string::npos) continue;
    const auto is_no_layout = [](const std::string& term) { return !is_one_of(term, {"(", ")", "\\"}); };
    found.push_back({begin, end, where(terms_of(text.substr(begin, end - begin)), is_no_layout)});
  }
  return found;
}

}  // namespace

std::optional<HunkPlace> match_condition(const Hunk& hunk, const Strings& lines) {
  const bool ends_in_colon = hunk.file.ends_with(".py");
  const std::string text = join(lines, "\n");
  const std::vector<Condition> today = conditions_in(text, ends_in_colon);
  const std::vector<Condition> older = conditions_in(join(hunk.buggy, "\n"), ends_in_colon);
  for (const Condition& added : conditions_in(join(hunk.fixed, "\n"), ends_in_colon)) {
    if (std::ranges::count(older, added.terms, &Condition::terms) > 0 ||
        std::ranges::count(today, added.terms, &Condition::terms) != 1)
      continue;
    const Condition& found = *std::ranges::find(today, added.terms, &Condition::terms);
    const Strings before = split(text.substr(0, found.begin), "\n");
    const std::size_t count = 1 + std::ranges::count(text.substr(found.begin, found.end - found.begin), '\n');
    const std::string after = text.substr(found.end, text.find('\n', found.end) - found.end);
    return HunkPlace{
        before.size() - 1, count, {before.back() + "(0 == 1)" + (after.starts_with('{') ? " " : "") + after}};
  }
  return std::nullopt;
}

}  // namespace pawl
