#include "undo/renames.hpp"

#include <re2/re2.h>

#include <set>

#include "git/diff.hpp"

namespace pawl {
namespace {

bool is_name(const std::string& token) { return is_word_char(token[0]) && (token[0] < '0' || token[0] > '9'); }

Strings tokens_of(const std::string& line) {
  static const RE2 token(R"(("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S))", RE2::Latin1);
  Strings tokens;
  re2::StringPiece rest(line);
  for (std::string one; RE2::FindAndConsume(&rest, token, &one);) tokens.push_back(one);
  return tokens;
}

/// What turns one line into the other, if that is names alone. The head of a function may gain parameters too.
Renames names_between(const Strings& before, const Strings& after) {
  Renames names;
  bool shares_a_name = false;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (before[i] == after[i]) {
      shares_a_name = shares_a_name || is_name(before[i]);
      continue;
    }
    if (!is_name(before[i]) || !is_name(after[i])) return {};
    if (names.try_emplace(before[i], after[i]).first->second != after[i]) return {};
    const auto is_defined = [&](const Strings& line) {
      return i > 0 && is_name(line[i - 1]) && line[i - 1] != "return" && i + 1 < line.size() && line[i + 1] == "(";
    };
    if (before.size() != after.size() && is_defined(before) && is_defined(after)) return names;
  }
  return shares_a_name && before.size() == after.size() ? names : Renames();
}

}  // namespace

Renames replaced_names(const Strings& before, const Strings& after) {
  constexpr std::size_t most_pairs = 2500;
  std::map<std::string, std::map<std::string, int>> votes;
  for (const LineChange& change : diff_lines(before, after)) {
    if (change.old_count * change.new_count > most_pairs && change.old_count != change.new_count) continue;
    std::vector<Strings> added;
    for (std::size_t k = 0; k < change.new_count; ++k) added.push_back(tokens_of(after[change.new_start + k]));
    for (std::size_t i = 0; i < change.old_count; ++i) {
      const Strings removed = tokens_of(before[change.old_start + i]);
      for (std::size_t k = 0; k < added.size(); ++k) {
        if (change.old_count == change.new_count && k != i) continue;
        for (const auto& [old_name, new_name] : names_between(removed, added[k])) ++votes[old_name][new_name];
      }
    }
  }
  Renames names;
  for (const auto& [old_name, successors] : votes)
    names[old_name] = std::ranges::max_element(successors, {}, [](const auto& one) { return one.second; })->first;
  return names;
}

Renames find_renames(const Strings& before, const Strings& after) {
  Renames names = replaced_names(before, after);
  const std::string old_text = join(before, "\n");
  const std::string new_text = join(after, "\n");
  std::erase_if(names,
                [&](const auto& one) { return has_word(new_text, one.first) || has_word(old_text, one.second); });
  return names;
}

bool has_word(std::string_view text, std::string_view word) {
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_char(text[at - 1])) && (end == text.size() || !is_word_char(text[end]))) return true;
  }
  return false;
}

std::string renamed(std::string_view text, const Renames& names) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if_not(text, is_word_char) - text.begin();
    const std::string word(text.substr(0, std::max<std::size_t>(length, 1)));
    const auto found = names.find(word);
    result += found == names.end() ? word : found->second;
    text.remove_prefix(word.size());
  }
  return result;
}

Strings renamed(Strings lines, const Renames& names) {
  if (names.empty()) return lines;
  for (auto& line : lines) line = renamed(line, names);
  return lines;
}

}  // namespace pawl
