#include "proof/hunk_matching.hpp"

#include <map>
#include <set>

namespace pawl {
namespace {

bool is_same(const std::string& one, const std::string& other) { return trim(one) == trim(other); }

std::string indent_of(const Strings& lines, std::size_t start, std::size_t count) {
  for (std::size_t i = start; i < start + count; ++i) {
    if (!trim(lines[i]).empty()) return lines[i].substr(0, lines[i].find_first_not_of(" \t"));
  }
  return "";
}

Match replace_with_buggy(const Hunk& hunk, const Strings& lines, std::size_t start, std::size_t count) {
  Match match{start, count, hunk.buggy};
  if (count == 0 || hunk.fixed.empty()) return match;
  const std::string was = indent_of(hunk.fixed, 0, hunk.fixed.size());
  const std::string now = indent_of(lines, start, count);
  for (auto& line : match.replacement) {
    if (trim(line).empty() || now == was) continue;
    const std::size_t own = line.find_first_not_of(" \t");
    line.replace(0, own, own + now.size() < was.size() ? 0 : own + now.size() - was.size(), (now + was).front());
  }
  return match;
}

/// The weight of the neighbours that still stand around these lines.
std::size_t agreement(const Hunk& hunk, const Strings& lines, std::size_t start, std::size_t count) {
  Strings same;
  for (std::size_t k = 1; k <= std::min(start, hunk.above.size()); ++k) {
    if (!is_same(lines[start - k], hunk.above[hunk.above.size() - k])) break;
    same.push_back(lines[start - k]);
  }
  for (std::size_t k = 0; k < hunk.below.size() && start + count + k < lines.size(); ++k) {
    if (!is_same(lines[start + count + k], hunk.below[k])) break;
    same.push_back(hunk.below[k]);
  }
  const bool is_whole_file = hunk.above.empty() && hunk.below.empty() && count == lines.size();
  return is_whole_file ? 100 : weight_of(same);
}

struct Sighting {
  std::size_t start;
  std::size_t agreement;
  bool is_tied = false;
};

std::optional<Sighting> best_sighting(const Hunk& hunk, const Strings& wanted, const Strings& lines) {
  std::optional<Sighting> best;
  for (std::size_t start = 0; start + wanted.size() <= lines.size(); ++start) {
    if (!std::equal(wanted.begin(), wanted.end(), lines.begin() + static_cast<std::ptrdiff_t>(start), is_same))
      continue;
    const std::size_t score = agreement(hunk, lines, start, wanted.size());
    if (best && score == best->agreement) best->is_tied = true;
    if (!best || score > best->agreement) best = Sighting{start, score};
  }
  constexpr std::size_t telling = 6;
  return best && best->agreement + weight_of(wanted) >= telling ? best : std::nullopt;
}

struct Word {
  std::string text;
  std::size_t line;
};

/// Words and single signs, without what formatters change: quotes, commas and brackets around wrapped lines.
std::vector<Word> words_of(const Strings& lines) {
  std::vector<Word> words;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string& line = lines[number];
    for (std::size_t i = 0, end = 1; i < line.size(); i = end++) {
      while (is_word_char(line[i]) && end < line.size() && is_word_char(line[end])) ++end;
      if (!contains(" \t,\\", line.substr(i, 1)))
        words.push_back({line[i] == '\'' ? "\"" : line.substr(i, end - i), number});
    }
  }
  return words;
}

bool is_name(const std::string& word) { return is_word_char(word[0]) && (word[0] < '0' || word[0] > '9'); }

using Renames = std::map<std::string, std::string>;

/// The renames under which `wanted` stands at `start`, if they are few and consistent.
std::optional<Renames> renames_at(const std::vector<Word>& wanted, const std::vector<Word>& words, std::size_t start) {
  Renames names;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::string& was = wanted[i].text;
    const std::string& now = words[start + i].text;
    if (is_name(was) && is_name(now) ? names.try_emplace(was, now).first->second != now : was != now)
      return std::nullopt;
  }
  const std::size_t kept = std::erase_if(names, [](const auto& name) { return name.first == name.second; });
  return names.size() <= std::max<std::size_t>(kept, 1) ? std::optional(names) : std::nullopt;
}

std::string renamed(const std::string& line, const Renames& names) {
  std::string result;
  for (std::size_t i = 0, end = 1; i < line.size(); i = end++) {
    while (is_word_char(line[i]) && end < line.size() && is_word_char(line[end])) ++end;
    const std::string word = line.substr(i, end - i);
    result += names.contains(word) ? names.at(word) : word;
  }
  return result;
}

/// The places of the boundary that `before` and `after` stood on either side of, best first.
std::vector<std::size_t> boundaries(const Strings& before, const Strings& after, const Strings& lines) {
  const Hunk edge{.above = before, .below = after};
  std::vector<std::pair<std::size_t, std::size_t>> scored;
  for (std::size_t at = 0; at <= lines.size(); ++at) {
    if (const std::size_t score = agreement(edge, lines, at, 0); score >= 4) scored.emplace_back(score, at);
  }
  std::ranges::stable_sort(scored, std::greater(), [](const auto& one) { return one.first; });
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < std::min<std::size_t>(scored.size(), 8); ++i) places.push_back(scored[i].second);
  return places;
}

}  // namespace

std::size_t weight_of(const Strings& lines) {
  std::size_t weight = 0;
  for (const auto& line : lines) weight += std::ranges::count_if(line, is_word_char);
  return weight;
}

std::optional<Match> match_lines(const Hunk& hunk, const Strings& lines) {
  const auto fixed = best_sighting(hunk, hunk.fixed, lines);
  const auto buggy = hunk.buggy.empty() ? std::nullopt : best_sighting(hunk, hunk.buggy, lines);
  if (buggy && buggy->agreement > (fixed ? fixed->agreement : 0)) {
    const auto first = lines.begin() + static_cast<std::ptrdiff_t>(buggy->start);
    return Match{
        buggy->start, hunk.buggy.size(), {first, first + static_cast<std::ptrdiff_t>(hunk.buggy.size())}, true};
  }
  if (!fixed) return std::nullopt;
  constexpr std::size_t unmistakable = 12;
  Match match = replace_with_buggy(hunk, lines, fixed->start, hunk.fixed.size());
  match.is_exact = !fixed->is_tied && (fixed->agreement > 0 || weight_of(hunk.fixed) >= unmistakable);
  return match;
}

std::optional<Match> match_tokens(const Hunk& hunk, const Strings& lines) {
  const std::vector<Word> wanted = words_of(hunk.fixed);
  const std::vector<Word> words = words_of(lines);
  if (wanted.size() < 4) return std::nullopt;
  std::optional<Match> best;
  std::pair<int, std::size_t> best_rank;
  for (std::size_t start = 0; start + wanted.size() <= words.size(); ++start) {
    const std::size_t end = start + wanted.size();
    const bool fills_lines = (start == 0 || words[start - 1].line != words[start].line) &&
                             (end == words.size() || words[end].line != words[end - 1].line);
    const auto names = fills_lines ? renames_at(wanted, words, start) : std::nullopt;
    if (!names) continue;
    Match match = replace_with_buggy(hunk, lines, words[start].line, words[end - 1].line + 1 - words[start].line);
    const std::pair rank(-static_cast<int>(names->size()), agreement(hunk, lines, match.start, match.count));
    if (best && rank <= best_rank) continue;
    for (auto& line : match.replacement) line = renamed(line, *names);
    match.is_exact = names->empty();
    best = match;
    best_rank = rank;
  }
  return best;
}

std::optional<Match> match_edges(const Hunk& hunk, const Strings& lines) {
  if (hunk.fixed.empty()) return std::nullopt;
  const std::size_t longest = 2 * hunk.fixed.size() + 8;
  const std::vector<std::size_t> ends = boundaries(hunk.fixed, hunk.below, lines);
  for (const std::size_t start : boundaries(hunk.above, hunk.fixed, lines)) {
    for (const std::size_t end : ends) {
      if (end > start && end - start <= longest) return replace_with_buggy(hunk, lines, start, end - start);
    }
  }
  return std::nullopt;
}

}  // namespace pawl
