#include "adopt/new_names.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/grouping.hpp"
#include "proof/changes.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

Strings matches_of(const RE2& pattern, const std::string& text) {
  Strings found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

Strings words_in(const std::string& text) {
  static const RE2 word(R"(([A-Za-z_\x80-\xff][\w\x80-\xff]*))", RE2::Latin1);
  return matches_of(word, replace_all(replace_all(text, "\xe2\x80\x98", " "), "\xe2\x80\x99", " "));
}

}  // namespace

bool names_an_addition(const Services& services, const Change& change, const Strings& product,
                       const std::string& said) {
  static const RE2 quoted(R"((?:['"`]|\xe2\x80\x98)([\w./:@-]+)(?:['"`]|\xe2\x80\x99))", RE2::Latin1);
  const Strings quotes = matches_of(quoted, said);
  std::map<std::string, int> gains;
  for (const auto& name : words_in(contains(trim(said), "\n") || quotes.empty() ? said : join(quotes, " ")))
    gains[name] = 0;
  for (const auto& file : product) {
    for (const auto& [commit, sign] : {std::pair{change.before, -1}, {change.after, 1}}) {
      const FileState state = services.history.state(commit, file);
      for (const auto& name : words_in(state.is_file() ? file + " " + state.bytes : "")) {
        if (gains.contains(name)) gains[name] += sign;
      }
    }
  }
  // A call with too many or too few arguments names nothing but the function.
  const bool is_about_a_call = quotes.empty() && contains(said, "argument") && !contains(said, "<locals>");
  return is_about_a_call || std::ranges::any_of(gains, [](const auto& gain) { return gain.second > 0; });
}

bool uses_an_addition(const Services& services, const Change& change, const Strings& product, const TestSpec& test,
                      const std::string& said) {
  const std::string own = services.tools.reader(test).isolate(services.workspace, test.test);
  const Strings used = where(words_in(said), [&](const std::string& word) { return has_word(own, word); });
  return used.empty() || names_an_addition(services, change, product, join(used, " "));
}

void doubt_new_api(const Services& services, const Adoption& adoption, const Change& change, const Strings& product,
                   Candidate& candidate) {
  const TestRun red = candidate.evidence.red;
  const std::string said = red.failure ? red.failure->message : red.reason.text;
  if (candidate.evidence.outcome != Evidence::Outcome::new_api || names_an_addition(services, change, product, said))
    return;
  std::vector<Candidate> again{candidate};
  if (red.failure) adoption.prove(services, again, false);
  candidate = again.front();
  if (candidate.evidence.outcome != Evidence::Outcome::new_api) return;
  candidate.evidence.outcome = Evidence::Outcome::cannot_tell;
  candidate.evidence.obstacle = "it does not run before the change: " + said;
}

bool keep_new_names(const Services& services, const Change& change, const std::string& said,
                    std::vector<PlacedHunk>& hunks) {
  const Strings spoken = words_in(said);
  const std::set<std::string> wanted(spoken.begin(), spoken.end());
  std::map<std::string, std::string> old_texts;
  std::map<std::string, Positions> by_name;
  for (std::size_t i = 0; i < hunks.size(); ++i) {
    const Hunk& hunk = hunks[i].hunk;
    if (!old_texts.contains(hunk.file)) {
      const Strings lines = lines_of(services.history.state(change.before, hunk.file));
      old_texts[hunk.file] = join(where(lines, std::not_fn(looks_like_comment)), "\n");
    }
    for (const auto& name : words_in(join(where(hunk.fixed, std::not_fn(looks_like_comment)), "\n"))) {
      if (wanted.contains(name) && !has_word(old_texts[hunk.file], name)) by_name[name].push_back(i);
    }
  }
  std::set<std::size_t> kept;
  for (const auto& [name, users] : by_name) {
    // A definition adds lines, and stands less deep than a use.
    const auto likeness = [&, &word = name](std::size_t i) {
      const Strings& lines = hunks[i].hunk.fixed;
      const std::string& line =
          *std::ranges::find_if(lines, [&](const std::string& one) { return contains(one, word); });
      return std::tuple(names_defined_in(lines).contains(word), -static_cast<int>(line.find_first_not_of(" \t")),
                        hunks[i].hunk.buggy.empty());
    };
    kept.insert(std::ranges::max(users, {}, likeness));
    for (const std::size_t i : users) {
      if (std::get<0>(likeness(i))) kept.insert(i);
    }
  }
  if (kept.empty() || kept.size() == hunks.size()) return false;
  hunks = pick(hunks, where(all_positions(hunks.size()), [&](std::size_t i) { return !kept.contains(i); }));
  return true;
}

}  // namespace pawl
