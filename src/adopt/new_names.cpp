#include "adopt/new_names.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

namespace pawl {
namespace {

Strings matches_of(const RE2& pattern, const std::string& text) {
  Strings found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

}  // namespace

bool names_an_addition(const Services& services, const Change& change, const Strings& product,
                       const std::string& said) {
  static const RE2 word(R"(([A-Za-z_\x80-\xff][\w\x80-\xff]*))", RE2::Latin1);
  static const RE2 quoted(R"((?:['"`]|\xe2\x80\x98)([\w./:@-]+)(?:['"`]|\xe2\x80\x99))", RE2::Latin1);
  const Strings quotes = matches_of(quoted, said);
  std::map<std::string, int> gains;
  for (const auto& name :
       matches_of(word, contains(trim(said), "\n") || quotes.empty()
                            ? replace_all(replace_all(said, "\xe2\x80\x98", " "), "\xe2\x80\x99", " ")
                            : join(quotes, " ")))
    gains[name] = 0;
  for (const auto& file : product) {
    for (const auto& [commit, sign] : {std::pair{change.before, -1}, {change.after, 1}}) {
      const FileState state = services.history.state(commit, file);
      for (const auto& name : matches_of(word, state.is_file() ? file + " " + state.bytes : "")) {
        if (gains.contains(name)) gains[name] += sign;
      }
    }
  }
  // A call with too many or too few arguments names nothing but the function.
  const bool is_about_a_call = quotes.empty() && contains(said, "argument") && !contains(said, "<locals>");
  return is_about_a_call || std::ranges::any_of(gains, [](const auto& gain) { return gain.second > 0; });
}

}  // namespace pawl
