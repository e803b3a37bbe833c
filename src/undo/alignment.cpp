#include "undo/alignment.hpp"

#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "base/grouping.hpp"
#include "git/diff.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

struct Word {
  std::string text;
  std::size_t line;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] bool is_name() const { return is_word_char(text[0]) && (text[0] < '0' || text[0] > '9'); }
  /// Formatters add and drop these.
  [[nodiscard]] bool is_layout() const { return is_one_of(text, {",", "(", ")", ";", "\\"}); }
};

using Words = std::vector<Word>;
constexpr std::size_t nowhere = std::string::npos;

Words words_of(const Strings& lines) {
  Words words;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string& line = lines[number];
    for (std::size_t i = 0, end = 1; i < line.size(); i = end++) {
      while (is_word_char(line[i]) && end < line.size() && is_word_char(line[end])) ++end;
      if (line[i] != ' ' && line[i] != '\t')
        words.push_back({line[i] == '\'' ? "\"" : line.substr(i, end - i), number, i, end});
    }
  }
  return words;
}

/// The few stretches of a long file that have most of the wanted words, rare ones above all. Aligning is quadratic.
Words likely_stretches(Words words, const Words& wanted) {
  constexpr std::size_t stretches = 3;
  constexpr std::size_t few_words = 30;
  const std::size_t length = 2 * wanted.size() + 20;
  if (words.size() <= 2 * stretches * length || wanted.size() < few_words) return words;
  struct Count {
    double in_file = 0;
    int in_stretch = 0;
  };
  std::unordered_map<std::string_view, Count> counts;
  for (const Word& word : wanted) counts[word.text];
  std::vector<Count*> count_of;
  for (const Word& word : words) {
    const auto found = counts.find(word.text);
    count_of.push_back(found == counts.end() ? nullptr : &found->second);
    if (found != counts.end()) ++found->second.in_file;
  }
  std::vector<double> scores;  // Of the stretch that ends at each word.
  double score = 0;
  for (std::size_t end = 0; end < words.size(); ++end) {
    if (Count* added = count_of[end]; added != nullptr && added->in_stretch++ == 0)
      score += 1 / std::sqrt(added->in_file);
    if (Count* left = end < length ? nullptr : count_of[end - length]; left != nullptr && --left->in_stretch == 0)
      score -= 1 / std::sqrt(left->in_file);
    scores.push_back(score);
  }
  std::set<std::size_t> lines;
  for (std::size_t turn = 0; turn < stretches; ++turn) {
    const std::size_t end = std::ranges::max_element(scores) - scores.begin();
    for (std::size_t at = end - std::min(end, length); at < std::min(words.size(), end + length); ++at) {
      lines.insert(words[at].line);
      scores[at] = 0;
    }
  }
  std::erase_if(words, [&](const Word& word) { return !lines.contains(word.line); });
  return words;
}

/// The words of a hunk, laid along those of a file so that most agree. Its neighbours may be left out.
class Alignment {
 public:
  Alignment(const Hunk& hunk, const Strings& lines) : wanted_(words_of(hunk.above)), words_(words_of(lines)) {
    first_ = wanted_.size();
    append(wanted_, words_of(hunk.fixed));
    last_ = wanted_.size();
    append(wanted_, words_of(hunk.below));
    places_.assign(wanted_.size(), nowhere);
    words_ = likely_stretches(std::move(words_), wanted_);
    constexpr std::size_t affordable = 60'000'000;
    if (wanted_.size() * words_.size() <= affordable) align();
    learn_renames();
  }

  [[nodiscard]] const Renames& renames() const { return renames_; }
  [[nodiscard]] std::size_t fixed_count() const { return last_ - first_; }
  /// What stands for the fixed word number `i`; -1 is the last of the neighbours above. Null if nothing does.
  [[nodiscard]] const Word* word_for(std::ptrdiff_t i) const {
    const std::size_t at = first_ + i;
    return at < places_.size() && places_[at] != nowhere ? &words_[places_[at]] : nullptr;
  }

  /// The share of the fixed words, or with `neighbours` of the others, that stand there but for a rename.
  [[nodiscard]] double share(bool neighbours) const {
    double found = 0;
    double all = 0;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (is_fixed(i) == neighbours || wanted_[i].is_layout()) continue;
      all += 1;
      found += agrees(i) ? 1 : 0;
    }
    return all == 0 ? 1 : found / all;
  }

  [[nodiscard]] std::size_t unchanged_fixed_words() const {
    return std::ranges::count_if(all_positions(wanted_.size()), [&](std::size_t i) {
      return is_fixed(i) && agrees(i) && !renames_.contains(wanted_[i].text);
    });
  }

  /// Whether enough agrees, and not only by renames, for this to be the place.
  [[nodiscard]] bool is_telling() const {
    std::size_t same = 0;
    std::size_t renames = 0;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (agrees(i) && is_word_char(wanted_[i].text[0])) ++(renames_.contains(wanted_[i].text) ? renames : same);
    }
    return same >= 2 && same + 1 >= renames / 2 && same > renames_.size() / 2;
  }

  /// Whether no other place fits as well, and nothing but layout was added among the fixed words.
  [[nodiscard]] bool is_sure() const {
    for (std::size_t i = first_, previous = nowhere; i < last_; ++i) {
      if (places_[i] == nowhere) continue;
      for (std::size_t at = previous + 1; previous != nowhere && at < places_[i]; ++at) {
        if (!words_[at].is_layout()) return false;
      }
      previous = places_[i];
    }
    return !is_tied_;
  }

  /// Whether only layout stands beside `first` and `last` on their lines.
  [[nodiscard]] bool fills_lines(const Word* first, const Word* last) const {
    return std::ranges::all_of(words_, [&](const Word& word) {
      const bool is_beside = (word.line == first->line && &word < first) || (word.line == last->line && &word > last);
      return !is_beside || word.is_layout();
    });
  }

 private:
  enum Step : char { start, pair, skip_wanted, skip_word };

  [[nodiscard]] bool is_fixed(std::size_t i) const { return i >= first_ && i < last_; }
  [[nodiscard]] bool agrees(std::size_t i) const {
    if (places_[i] == nowhere) return false;
    const auto rename = renames_.find(wanted_[i].text);
    const std::string& now = words_[places_[i]].text;
    return now == wanted_[i].text || (rename != renames_.end() && now == rename->second);
  }

  void align() {
    // Each distinct word becomes a number: even for a name, which may stand for another.
    std::map<std::string_view, int> numbers;
    const auto number_of = [&](const Word& word) {
      return numbers.try_emplace(word.text, 2 * std::ssize(numbers) + (word.is_name() ? 0 : 1)).first->second;
    };
    std::vector<int> codes;
    std::vector<int> gaps;
    for (const Word& word : words_) {
      codes.push_back(number_of(word));
      gaps.push_back(word.is_layout() ? 1 : 2);
    }
    const std::size_t width = words_.size() + 1;
    std::vector<Step> steps((wanted_.size() + 1) * width, start);
    std::vector<int> above(width, 0);
    std::vector<int> row(width);
    std::vector<int> best_by_end(width, 0);
    std::pair<std::size_t, std::size_t> best_end;
    int best = 0;
    for (std::size_t i = 1; i <= wanted_.size(); ++i) {
      const Word& word = wanted_[i - 1];
      const int code = number_of(word);
      const int reward = (is_word_char(word.text[0]) ? 6 : 3) * (is_fixed(i - 1) ? 2 : 1);
      const int gap = word.is_layout() || !is_fixed(i - 1) ? 1 : 3;
      // What was added later more likely stands beside the fixed words than among them.
      const int among = i > first_ && i < last_ ? 1 : 0;
      row[0] = i <= first_ ? 0 : above[0] - gap;
      for (std::size_t k = 1; k < width; ++k) {
        const int gain = code == codes[k - 1] ? reward : code % 2 == 0 && codes[k - 1] % 2 == 0 ? 0 : -3;
        std::pair choice(above[k - 1] + gain, pair);
        if (above[k] - gap > choice.first) choice = {above[k] - gap, skip_wanted};
        if (const int skipped = row[k - 1] - gaps[k - 1] - among; skipped > choice.first) choice = {skipped, skip_word};
        if (i <= first_ && choice.first < 0) choice = {0, start};
        row[k] = choice.first;
        steps[i * width + k] = choice.second;
        if (i < last_) continue;
        best_by_end[k] = std::max(best_by_end[k], row[k]);
        if (row[k] > best || (row[k] == best && choice.second == pair && k == best_end.second + 1))
          std::tie(best, best_end) = std::pair(row[k], std::pair(i, k));
      }
      std::swap(above, row);
    }
    for (std::size_t k = best_end.second + fixed_count() + 1; k < width; ++k)
      is_tied_ = is_tied_ || best_by_end[k] == best;
    for (auto [i, k] = best_end; steps[i * width + k] != start;) {
      const Step step = steps[i * width + k];
      if (step == pair) places_[i - 1] = k - 1;
      i -= step == skip_word ? 0 : 1;
      k -= step == skip_wanted ? 0 : 1;
    }
  }

  /// A name was renamed if one other name stands for it throughout the fixed words. For a name that those lack, the
  /// nearest neighbour decides that was not rewritten, since one further off may be in another function.
  void learn_renames() {
    std::map<std::string, std::set<std::string>> successors;
    const auto is_same = [&](std::size_t i) {
      return i >= places_.size() || (places_[i] != nowhere && words_[places_[i]].text == wanted_[i].text);
    };
    Positions order = all_positions(wanted_.size());
    std::ranges::stable_sort(order, {}, [&](std::size_t i) {
      return i < first_ ? first_ - i : i < last_ ? 0 : i + 1 - last_;
    });
    for (const std::size_t i : order) {
      if (places_[i] == nowhere || !wanted_[i].is_name() || !words_[places_[i]].is_name()) continue;
      const bool has_say =
          is_fixed(i) || (!successors.contains(wanted_[i].text) && (is_same(i) || (is_same(i - 1) && is_same(i + 1))));
      if (has_say) successors[wanted_[i].text].insert(words_[places_[i]].text);
    }
    for (const auto& [name, others] : successors) {
      if (others.size() == 1 && *others.begin() != name) renames_[name] = *others.begin();
    }
  }

  Words wanted_;
  Words words_;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  std::vector<std::size_t> places_;
  Renames renames_;
  bool is_tied_ = false;
};

Strings texts_of(const Words& words) {
  Strings texts;
  for (const Word& word : words) texts.push_back(word.text);
  return texts;
}

/// Undoes a fix that changed words within its lines. False if it did more, or if a changed word has no place.
bool undo_within_lines(const Hunk& hunk, const Alignment& found, HunkPlace& place) {
  if (hunk.fixed.size() != hunk.buggy.size()) return false;
  Strings& lines = place.replacement;
  auto offset = static_cast<std::ptrdiff_t>(found.fixed_count());
  for (std::size_t number = hunk.fixed.size(); number-- > 0;) {
    const Words fixed = words_of({hunk.fixed[number]});
    const Words buggy = words_of({hunk.buggy[number]});
    if (fixed.empty() || buggy.empty() || fixed[0].begin != buggy[0].begin) return false;
    offset -= std::ssize(fixed);
    const auto changes = diff_lines(texts_of(fixed), texts_of(buggy));
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      const std::ptrdiff_t at = offset + static_cast<std::ptrdiff_t>(change->old_start);
      const bool adds = change->old_count == 0;
      const bool follows = adds && change->old_start > 0;
      const Word* first = found.word_for(follows ? at - 1 : at);
      const Word* last = adds ? first : found.word_for(at + static_cast<std::ptrdiff_t>(change->old_count) - 1);
      if (first == nullptr || last == nullptr) return false;
      // With the space on either side, which keeps it apart from the words there.
      const std::size_t after = change->new_start + change->new_count;
      const std::size_t from = change->new_start > 0 ? buggy[change->new_start - 1].end : buggy[0].begin;
      const std::size_t to = after < buggy.size() ? buggy[after].begin : buggy.back().end;
      const std::string text = renamed(hunk.buggy[number].substr(from, to - from), found.renames());
      std::string head = lines[first->line - place.start].substr(0, follows ? first->end : first->begin);
      const std::string tail = lines[last->line - place.start].substr(adds && !follows ? last->begin : last->end);
      const bool starts_line = trim(head).empty();
      if (!starts_line) head.resize(head.find_last_not_of(" \t") + 1);
      const auto line = lines.begin() + static_cast<std::ptrdiff_t>(first->line - place.start);
      *line = head + text.substr(starts_line ? std::min(text.find_first_not_of(' '), text.size()) : 0) +
              (after < buggy.size() ? std::string(trim(tail)) : tail);
      lines.erase(line + 1, line + 1 + static_cast<std::ptrdiff_t>(last->line - first->line));
    }
  }
  return true;
}

std::ptrdiff_t open_brackets(const Strings& lines) {
  const std::string text = join(lines, "");
  return std::ranges::count_if(text, [](char c) { return c == '(' || c == '['; }) -
         std::ranges::count_if(text, [](char c) { return c == ')' || c == ']'; });
}

std::optional<HunkPlace> place_along(const Alignment& found, const Hunk& hunk, const Strings& lines) {
  if (!found.is_telling() || found.share(false) < 0.6) return std::nullopt;
  const Word* first = nullptr;
  const Word* last = nullptr;
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(found.fixed_count()); ++i) {
    if (found.word_for(i) != nullptr) last = found.word_for(i);
    if (first == nullptr) first = last;
  }
  const auto with_buggy_lines = [&](std::size_t start, std::size_t count) {
    HunkPlace place = replace_with_buggy(hunk, lines, start, count);
    for (auto& line : place.replacement) line = renamed(line, found.renames());
    return place;
  };
  if (first == nullptr) {  // The fix only took lines out.
    const Word* before = hunk.above.empty() ? nullptr : found.word_for(-1);
    const Word* after = found.word_for(0);
    if (found.share(true) < 0.7 || (before == nullptr && after == nullptr)) return std::nullopt;
    return with_buggy_lines(before != nullptr ? before->line + 1 : after->line, 0);
  }
  if (last->line - first->line > 4 * hunk.fixed.size() + 20) return std::nullopt;
  const auto at = [&](std::size_t line) { return lines.begin() + static_cast<std::ptrdiff_t>(line); };
  std::size_t end = last->line + 1;
  while (end < lines.size() && end < last->line + 4 &&
         open_brackets({at(first->line), at(end)}) > open_brackets(hunk.fixed))
    ++end;
  HunkPlace place{first->line, end - first->line, {at(first->line), at(end)}};
  if (!undo_within_lines(hunk, found, place)) place = with_buggy_lines(place.start, place.count);
  place.is_exact = found.share(false) == 1 && found.is_sure() && found.fills_lines(first, last) &&
                   (found.share(true) >= 0.7 || (found.renames().empty() && weight_of(hunk.fixed) >= 12));
  return place;
}

}  // namespace

std::optional<HunkPlace> match_words(const Hunk& hunk, const Strings& lines) {
  const Alignment found(hunk, lines);
  auto place = place_along(found, hunk, lines);
  if (!place || place->is_exact) return place;
  // The fixed lines may have moved away from their neighbours, which then draw the guess to the wrong place.
  const Alignment alone({.fixed = hunk.fixed}, lines);
  auto better =
      alone.unchanged_fixed_words() > found.unchanged_fixed_words() ? place_along(alone, hunk, lines) : std::nullopt;
  if (better) better->is_exact = false;
  return better ? better : place;
}

}  // namespace pawl
