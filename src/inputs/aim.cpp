#include "inputs/aim.hpp"

#include <re2/re2.h>

#include <set>

namespace pawl {
namespace {

std::string unescaped(const std::string& text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      bytes += text[i];
      continue;
    }
    constexpr std::string_view letters = "nrtfv0";
    constexpr std::string_view meanings{"\n\r\t\f\v\0", letters.size()};
    const auto at = letters.find(text[++i]);
    bytes += at == std::string_view::npos ? text[i] : meanings[at];
  }
  return bytes;
}

}  // namespace

Strings literals_of(const Aim& aim) {
  static const RE2 literal(R"re("((?:\\.|[^"\\\n])+)"|\B'((?:\\.|[^'\\\n])+)'|`([^`\n]+)`|\b(\d+)\b)re", RE2::Latin1);
  constexpr std::size_t longest = 64;
  const std::string text = join(aim.text, "\n") + "\n" + aim.message;
  std::set<std::string> found;
  Strings groups(4);
  for (re2::StringPiece rest(text);
       RE2::FindAndConsume(&rest, literal, groups.data(), &groups[1], &groups[2], &groups[3]);) {
    if (const std::string word = unescaped(join(groups, "")); word.size() <= longest) found.insert(word);
  }
  return {found.begin(), found.end()};
}

}  // namespace pawl
