#include "undo/later_edits.hpp"

#include <map>

#include "git/diff.hpp"
#include "model/symptom.hpp"

namespace pawl {
namespace {

Strings terms_in(const Strings& lines) { return terms_of(join(lines, " ")); }

bool mostly_stands(const Strings& then, const Strings& now) {
  std::size_t lost = 0;
  for (const LineChange& change : diff_lines(then, now)) lost += change.old_count;
  return 4 * lost <= then.size();
}

/// By how many each word of the fixed lines outnumbers the same in the buggy ones.
std::map<std::string, int> edit_of(const Hunk& hunk) {
  std::map<std::string, int> gains;
  for (const auto& term : terms_in(hunk.fixed)) ++gains[term];
  for (const auto& term : terms_in(hunk.buggy)) --gains[term];
  std::erase_if(gains, [](const auto& gain) { return gain.second == 0; });
  return gains;
}

Strings neighbours_of(const Hunk& hunk) { return terms_in({join(hunk.above, " "), join(hunk.below, " ")}); }

}  // namespace

Fate fate_of(const Hunk& then, const Hunk& now) {
  const Strings fixed = terms_in(then.fixed);
  if (fixed.empty() || !mostly_stands(fixed, terms_in(now.fixed))) return Fate::unknown;
  // Lines that nobody edited are guessed only if they have a twin.
  const bool is_own_place = fixed != terms_in(now.fixed) && mostly_stands(neighbours_of(then), neighbours_of(now));
  return is_own_place && edit_of(then) == edit_of(now) ? Fate::edited_beside : Fate::edited;
}

bool stand_among(const Strings& fixed, const Strings& lines) {
  constexpr std::size_t fewest_terms = 4;  // A shorter line is found anywhere.
  bool has_any = false;
  for (const auto& line : fixed) {
    const Strings terms = terms_of(line);
    if (terms.size() < fewest_terms) continue;
    const std::string& longest = *std::ranges::max_element(terms, {}, &std::string::size);
    has_any = std::ranges::any_of(lines, [&](const std::string& other) {
      return contains(other, longest) && mostly_stands(terms, terms_of(other));
    });
    if (!has_any) return false;
  }
  return has_any;
}

}  // namespace pawl
