#include "undo/hunk_matching.hpp"

#include <map>
#include <set>

#include <re2/re2.h>

#include "base/grouping.hpp"

namespace pawl {
namespace {

bool is_same(const std::string& one, const std::string& other) { return trim(one) == trim(other); }

std::string indent_of(const Strings& lines, std::size_t start, std::size_t count) {
  for (std::size_t i = start; i < start + count; ++i) {
    if (!trim(lines[i]).empty()) return lines[i].substr(0, lines[i].find_first_not_of(" \t"));
  }
  return "";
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

std::optional<HunkPlace> match_lines(const Hunk& hunk, const Strings& lines) {
  const auto fixed = best_sighting(hunk, hunk.fixed, lines);
  const auto buggy = hunk.buggy.empty() ? std::nullopt : best_sighting(hunk, hunk.buggy, lines);
  // The fix may have kept the old lines, inside a new branch. Where it was reverted, they have their old depth.
  if (buggy && buggy->agreement > (fixed ? fixed->agreement : 0) &&
      indent_of(lines, buggy->start, hunk.buggy.size()) == indent_of(hunk.buggy, 0, hunk.buggy.size())) {
    const auto first = lines.begin() + static_cast<std::ptrdiff_t>(buggy->start);
    return HunkPlace{
        buggy->start, hunk.buggy.size(), {first, first + static_cast<std::ptrdiff_t>(hunk.buggy.size())}, true};
  }
  if (!fixed) return std::nullopt;
  constexpr std::size_t unmistakable = 12;
  HunkPlace match = replace_with_buggy(hunk, lines, fixed->start, hunk.fixed.size());
  match.is_exact = !fixed->is_tied && (fixed->agreement > 0 || weight_of(hunk.fixed) >= unmistakable);
  return match;
}

HunkPlace replace_with_buggy(const Hunk& hunk, const Strings& lines, std::size_t start, std::size_t count) {
  HunkPlace match{start, count, hunk.buggy};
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

std::optional<HunkPlace> match_removal(const Hunk& hunk, const Strings& all_lines) {
  if (!hunk.buggy.empty() || hunk.fixed.empty()) return std::nullopt;
  static const RE2 comment(R"(^\s*(#( |$)|//|/\*.*\*/\s*$))", RE2::Latin1);
  // A comment often stays where the lines were.
  const Positions kept = where(all_positions(all_lines.size()), [&](std::size_t i) {
    return !RE2::PartialMatch(all_lines[i], comment) || is_in(all_lines[i], hunk.above) ||
           is_in(all_lines[i], hunk.below);
  });
  const Strings lines = pick(all_lines, kept);
  for (const std::size_t at : boundaries(hunk.above, hunk.below, lines)) {
    // A neighbour that reads like the fix's own line at that end may be that line, so it shows nothing.
    const auto agrees = [&](const Hunk& side, const Strings& neighbours, const std::string& nearest,
                            const std::string& own) {
      const std::size_t doubtful = is_same(nearest, own) ? weight_of({own}) : 0;
      return agreement(side, lines, at, 0) >= std::min<std::size_t>(4 + doubtful, weight_of(neighbours));
    };
    const bool is_adjacent =
        (hunk.above.empty() ? at == 0 : at > 0 && is_same(lines[at - 1], hunk.above.back())) &&
        (hunk.below.empty() ? at == lines.size() : at < lines.size() && is_same(lines[at], hunk.below.front()));
    if (is_adjacent &&
        (hunk.above.empty() || agrees({.above = hunk.above}, hunk.above, hunk.above.back(), hunk.fixed.back())) &&
        (hunk.below.empty() || agrees({.below = hunk.below}, hunk.below, hunk.below.front(), hunk.fixed.front())))
      return HunkPlace{at < kept.size() ? kept[at] : all_lines.size(), 0, {}, true};
  }
  return std::nullopt;
}

std::optional<HunkPlace> match_edges(const Hunk& hunk, const Strings& lines) {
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
