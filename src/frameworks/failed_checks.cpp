#include "frameworks/failed_checks.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "failure/report_lines.hpp"
#include "model/signature.hpp"
#include "store/cache.hpp"

namespace pawl {
namespace {

using Checks = std::vector<PrintedCheck>;

/// A line that sums up, or that a tool around the tests printed, is the same whichever check failed.
bool is_summary(const std::string& line) {
  static const Pattern summary(
      R"((?i)(^\W*|[,:;] +|\bof )\d+ +(\w+ +)?(passed|failed|failures?|errors?|errored|passing|failing)\b *($|[,.;!(]|out of|in \d|\d))"
      R"(|^\W*(\w+ )?(tests?|pass(ed)?|fail(ed|ures?)?|errors?|x(pass|fail)|checks|total)( run)?:? +\d+ *($|[,;]))"
      R"(|^g?make(\[\d+\])?: |^npm (ERR!|error)|^\s*(--- |=== )[A-Z]+:? |^(\S*/)?(cc|gcc|clang|[cg]\+\+|libtool:) )");
  return RE2::PartialMatch(line, summary);
}

bool is_harmless(const std::string& line) {
  static const Pattern harmless(
      R"(:(PASS|IGNORE|INFO|P)\b|: (warning|note): |^\W*(?i:ok|pass(ed)?|skip(ped)?|xfail)\b|\b(OK|ok|PASS(ED)?|passed)\W*$)"
      R"(|^ *\d* \| |^In file included from )");
  return RE2::PartialMatch(line, harmless);
}

bool speaks_of_failure(const std::string& line) {
  static const Pattern failing(R"((?i)fail|\berror\b|\bnot\b|expect|mismatch|differ|wrong|\bgot\b|assert|:[FE]:|!=)");
  return RE2::PartialMatch(line, failing);
}

std::size_t indent_of(const std::string& line) { return std::min(line.find_first_not_of(" \t"), line.size()); }

/// The lines below `at` that are indented further, and so go on with it.
std::string continuation(const Strings& lines, std::size_t& at) {
  std::string text;
  for (const std::size_t indent = indent_of(lines[at]); at + 1 < lines.size() && indent_of(lines[at + 1]) > indent;) {
    if (is_harmless(lines[at + 1]) || is_summary(lines[at + 1])) break;
    text += "\n" + std::string(trim(lines[++at]));
  }
  return text;
}

Checks with_places(const Strings& lines, const std::string& file_pattern, bool needs_failure) {
  const RE2 place(R"((?:^|[^\w./-])()" + file_pattern + R"()[:(](\d{1,9})\)?:? ?(.*))", RE2::Latin1);
  Checks checks;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    PrintedCheck check;
    if (!RE2::PartialMatch(lines[i], place, &check.file, &check.line, &check.text) || is_harmless(lines[i]) ||
        trim(lines[i]).starts_with("at ") || (needs_failure && !speaks_of_failure(lines[i])))
      continue;
    if (trim(check.text).empty()) check.text = lines[i];
    check.text += continuation(lines, i);
    checks.push_back(std::move(check));
  }
  return checks;
}

Checks in_diffs(const Strings& lines) {
  static const Pattern head(R"(^(@@ -\d|\d+(,\d+)?[acd]\d+(,\d+)?$))");
  static const Pattern body(R"(^([-+<> \\]|$))");
  static const Pattern change(R"(^([<>]|[-+]($|[^-+]|.[^-+]|.$)))");
  Checks checks;
  bool in_hunk = false;
  bool in_change = false;
  for (const auto& line : lines) {
    in_hunk = RE2::PartialMatch(line, head) || (in_hunk && RE2::PartialMatch(line, body));
    if (line == "---" || line.starts_with('\\')) continue;
    const bool is_change = in_hunk && RE2::PartialMatch(line, change);
    if (is_change && !in_change) checks.emplace_back();
    if (is_change) checks.back().text += line + "\n";
    in_change = is_change;
  }
  return checks;
}

Checks in_words(const Strings& lines) {
  Checks checks;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!speaks_of_failure(lines[i]) || is_harmless(lines[i]) || is_summary(lines[i])) continue;
    checks.push_back({.text = lines[i]});
    checks.back().text += continuation(lines, i);
  }
  return checks;
}

/// A program that prints only a few lines is likely to print just its failures.
Checks in_few_lines(Strings lines) {
  constexpr std::size_t few = 10;
  std::erase_if(lines, [](const auto& line) { return trim(line).empty() || is_harmless(line) || is_summary(line); });
  Checks checks;
  for (const auto& line : lines.size() <= few ? lines : Strings{lines.back()}) checks.push_back({.text = line});
  return checks;
}

}  // namespace

std::vector<PrintedCheck> find_failed_checks(const std::string& output, const std::string& test_file) {
  const Strings lines = split_lines(output);
  Checks checks =
      with_places(lines, R"((?:[\w./-]*/)?)" + RE2::QuoteMeta(fs::path(test_file).filename().native()), false);
  for (auto& check : checks) check.file = test_file;
  if (checks.empty()) checks = with_places(lines, R"([\w./-]+\.[a-zA-Z]{1,4})", true);
  if (checks.empty()) checks = in_diffs(lines);
  if (checks.empty()) checks = in_words(lines);
  return checks.empty() ? in_few_lines(lines) : checks;
}

std::string steady_text(std::string text, const fs::path& root) {
  constexpr std::size_t longest = 2000;
  static const Pattern duration(R"([(\[]\d+(\.\d+)? ?(ms|s|sec)[)\]]|\b\d+\.\d+ ?(ms|s|sec|seconds)\b)");
  static const Pattern position(R"((?i)(\blines? |\.[a-z]{1,4}[:(]|^not ok |^example )\d+([-:]\d+)?)");
  static const Pattern before_a_call(R"(^\d+:? +(\W?[A-Za-z_]\w*\())");
  static const RE2 temporary("(?:/tmp|" + RE2::QuoteMeta(scratch_folder().native()) + "|" +
                                 RE2::QuoteMeta(cache_home().native()) + R"()/[^\s'":]+)",
                             RE2::Latin1);
  text = without_colours(shorten(trim(replace_all(text, (root / "").native(), "")), longest));
  RE2::GlobalReplace(&text, duration, "");
  RE2::GlobalReplace(&text, position, R"(\1*)");
  RE2::Replace(&text, before_a_call, R"(\1)");
  RE2::GlobalReplace(&text, temporary, "/tmp/*");
  return printable(trim(mask_addresses(text)));
}

}  // namespace pawl
