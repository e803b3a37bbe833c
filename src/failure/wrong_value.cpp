#include "failure/wrong_value.hpp"

#include <re2/re2.h>

#include <array>

namespace pawl {

std::string wrong_value_in(const std::string& message, const std::string& check) {
  // Jest, GoogleTest, JUnit, Unity, Chai, Go's and home-made checks.
  static const RE2 one_side(
      R"((?m)(?:^\s*Received(?: \w+)?:|\b[Aa]ctual:|but was:|Expected .* Was|\b[Gg]ot:?) *(\S.*?)(?:[,;]? +(?:[Ww]ant(?:ed)?|[Ee]xpected|but)\b.*|,)?$)"
      R"(|^(?:AssertionError: )?expected (.+?) (?:not )?to \w|\) = (.+?)[,;] (?:want|expected)\b)",
      RE2::Latin1);
  // Rust; GoogleTest; Catch2 and doctest; Node.js.
  static const std::array<RE2, 4> two_sides{
      {{R"((?s)\bleft: `?(.*?)`?,?\s+right: `?([^\n]*?)`?(?:',|\n|$))", RE2::Latin1},
       {R"((?s)Which is: (.*?)(?:\s{2,}(?:.*Which is: )?(.*?))?\s*$)", RE2::Latin1},
       {R"(which is (.+?) (?:[!=]=|[<>]=?) (.+))", RE2::Latin1},
       {R"((?m)^(.+?) (?:[!=]==?|[<>]=?) (.+))", RE2::Latin1}}};
  std::string left;
  std::string right;
  if (std::string third;
      !contains(message, "Which is: ") && RE2::PartialMatch(message, one_side, &left, &right, &third))
    return left + right + third;
  if (std::ranges::none_of(two_sides,
                           [&](const RE2& sides) { return RE2::PartialMatch(message, sides, &left, &right); }))
    return std::string(trim(message));
  // The input may stand in the statement too, but the expected value stands at one end of the arguments.
  const auto is_spelled_out = [&](const std::string& value) {
    const std::string quoted = RE2::QuoteMeta(replace_all(value, "'", "\""));
    return RE2::PartialMatch(replace_all(check, "'", "\""), RE2(R"(^[^(]*\( ?)" + quoted + R"( ?(,|[=!<>]=)|(,|=) ?)" +
                                                                    quoted + R"( ?(, ?"[^"]*" ?)?[); ]*\}?$)",
                                                                RE2::Latin1));
  };
  if (right.empty() || is_spelled_out(right)) return left;
  return is_spelled_out(left) ? right : left + ", " + right;
}

std::string statement_on(const Strings& lines, int line) {
  constexpr int most_lines = 8;
  static const RE2 spaces(R"(\s+)", RE2::Latin1);
  static const RE2 no_code(R"("(\\.|[^"\\])*"|'(\\.|[^'\\])*')", RE2::Latin1);
  static const RE2 comment(R"(\s+(#|//) [^"']*$)", RE2::Latin1);
  std::string text;
  for (int at = line; at > 0 && at <= std::ssize(lines) && at < line + most_lines; ++at) {
    text += " " + lines[at - 1];
    RE2::Replace(&text, comment, "");
    std::string code = text;
    RE2::GlobalReplace(&code, no_code, "");
    const auto count = [&](char one) { return std::ranges::count(code, one); };
    if (count('(') + count('[') <= count(')') + count(']')) break;
  }
  RE2::GlobalReplace(&text, spaces, " ");
  return shorten(printable(trim(text)), 300);
}

}  // namespace pawl
