#include "check/fix_messages.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "git/diff.hpp"
#include "tree/role.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// A pattern for the first words, after any prefix such as "[cli] ", "parser: ", "* ".
std::string after_prefix(const char* words) { return std::string(R"((?i)^[\s*-]*(\[[^\]]*\] *|\S+: +)*)") + words; }

/// A label such as "feat:" or "[Docs]" is the author's last word.
bool has_other_label(const std::string& subject) {
  static const std::string kinds = "(feat(ure)?|new|docs?|style|refactor|perf|tests?|chore|build|ci|(dev )?deps)";
  static const RE2 label(R"((?i)^\W*)" + kinds + R"((\([^)]*\))?!?:|^\[)" + kinds + R"(\])", RE2::Latin1);
  return RE2::PartialMatch(subject, label);
}

/// Such a change may well say "fix". It is one only if a test says so.
bool is_about_upkeep(const std::string& subject) {
  static const RE2 upkeep(
      R"((?i)\b(typos?|spelling|grammar|lint(ers?|ing)?|stylistic|(check|code )style|clang-tidy|cppcheck|flake8|eslint|ruff|mypy)"
      R"(|(compiler|build) warnings?|readme|changelog|docs|javadoc|docstrings?|documentation|ci)\b)",
      RE2::Latin1);
  return RE2::PartialMatch(subject, upkeep);
}

Calling calling_of_branch(const std::string& message) {
  static const RE2 merge(R"(^Merge(?: pull request #\d+ from [^/\s]+/|d in | (?:remote-tracking )?branch ')([^\s']+))",
                         RE2::Latin1);
  static const RE2 bug(R"((?i)(^| )(bug|hot)?(fix(es)?|bug)\d*( |$))", RE2::Latin1);
  static const RE2 feature(R"((?i)^feat(ure)? )", RE2::Latin1);
  static const RE2 joint("[-_/]");
  std::string name;
  if (!RE2::PartialMatch(message, merge, &name)) return Calling::nothing;
  RE2::GlobalReplace(&name, joint, " ");
  if (RE2::PartialMatch(name, feature)) return Calling::something_else;
  return RE2::PartialMatch(name, bug) && !is_about_upkeep(name) ? Calling::fix : calling_in(name, name);
}

/// By the heading above the entry that the change added, or else by that entry.
Calling calling_in_changelog(const Strings& before, const Strings& after) {
  constexpr std::size_t longest_entry = 12;
  static const RE2 heading(R"(#+ .*|\*\*.*\*\*:?|\w.{0,40})", RE2::Latin1);
  static const RE2 fixes(R"((?i)\b((bug)?fix(es|ed)?|security)\b)", RE2::Latin1);
  static const RE2 features(R"((?i)\b(added|features?|enhancements?)\b)", RE2::Latin1);
  const std::vector<LineChange> changes = diff_lines(before, after);
  if (changes.empty() || changes.front().new_count == 0 || changes.front().new_count > longest_entry)
    return Calling::nothing;
  const auto first = after.begin() + static_cast<std::ptrdiff_t>(changes.front().new_start);
  const auto end = first + static_cast<std::ptrdiff_t>(changes.front().new_count);
  const auto is_heading = [](const std::string& line) { return RE2::FullMatch(line, heading); };
  const auto entry = std::find_if(first, end, [&](const std::string& line) {
    return !is_heading(line) && std::ranges::any_of(line, is_word_char);
  });
  // The notes of a release are about other changes.
  static const RE2 release(R"(\d\.\d)");
  const auto opens_release = [&](const std::string& line) {
    return is_heading(line) && RE2::PartialMatch(line, release);
  };
  if (entry == end || std::any_of(first, entry, opens_release)) return Calling::nothing;
  const auto above = std::find_if(std::make_reverse_iterator(entry), after.rend(), is_heading);
  if (above != after.rend() && RE2::PartialMatch(*above, features)) return Calling::something_else;
  if (above != after.rend() && RE2::PartialMatch(*above, fixes) && !is_about_upkeep(*entry)) return Calling::fix;
  return calling_in(*entry, *entry);
}

}  // namespace

Calling calling_in(const std::string& subject, const std::string& message) {
  static const RE2 advisory(R"(\b(CVE-\d{4}-\d+|GHSA(-\w{4}){3}))", RE2::Latin1);
  static const RE2 mends(
      R"((?i)(^|[^\w-])((bug|hot)-?)?fix(es|ed|ing|ups?)?($|[^\w-])|\b(mend|repair|correct)(s|ed)?\b)", RE2::Latin1);
  static const RE2 other_work(
      after_prefix(
          R"((add|implement|introduc|support|new|refactor|renam|clean ?up|bump|optimi[sz]|simplif[yi]|deprecat)(e|e?s|ed|ing)?\b)"),
      RE2::Latin1);
  static const RE2 adds_a_check(R"((?i)\b(check|guard|missing|bound|limit|prevent|special case)s?\b)", RE2::Latin1);
  static const RE2 about_tests(R"((?i)\btests?\b)", RE2::Latin1);
  static const RE2 sets_right(
      after_prefix(
          R"((better |\w+ly )?(reject|handle|limit|don'?t|do not|never|restore|prevent|avoid|ensure|escape|stop|respect|preserve|disallow)s?\b)"
          R"(|\b(should|must|can ?not|no longer)\b)"),
      RE2::Latin1);
  static const RE2 fault(
      R"((?i)\b(bugs?|crash(es|ing)?|segfaults?|panics?|(over|under)(flow|run|read)s?|leaks?|regression|hangs?|deadlock|race|)"
      R"(infinite (loop|recursion)|off.by.one|out.of.bounds?|use.after.free|double.free|uninitiali[sz]ed|quadratic|(re)?dos|)"
      R"(undefined behaviou?r|(null|nil) (pointer|deref\w*|check\w*)|check for (null|nil)|incorrect(ly)?|wrong(ly)?|broken)\b|\w(Error|Exception)\b)",
      RE2::Latin1);
  static const RE2 closes(R"((?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +(issue +)?([\w./-]*#\d+|https?://\S+))",
                          RE2::Latin1);
  static const RE2 revert(R"re((?i)^(?:revert:? +"(.*)"|revert: +(.*)).*)re", RE2::Latin1);

  // A revert quotes what it takes back. Only that of a revert can bring a fix.
  if (std::string quoted, plain; RE2::FullMatch(subject, revert, &quoted, &plain)) {
    if (std::string twice; RE2::FullMatch(quoted + plain, revert, &twice)) return calling_in(twice, twice);
    return RE2::PartialMatch(replace_all(message, quoted + plain, ""), closes) ? Calling::fix : Calling::something_else;
  }
  if (has_other_label(subject)) return Calling::something_else;
  if (RE2::PartialMatch(message, advisory)) return Calling::fix;
  if (is_about_upkeep(subject)) return Calling::nothing;
  // A feature closes its issue too, and may well be about crashes.
  std::string own_words = subject;
  RE2::GlobalReplace(&own_words, closes, "");
  if (RE2::PartialMatch(own_words, mends)) return Calling::fix;
  // The first sentence that says what the change is decides. Any change may add tests.
  const Strings sentences = split(subject, ". ");
  for (const std::string& sentence : sentences) {
    if (&sentence != sentences.data() && RE2::PartialMatch(sentence, about_tests)) continue;
    if (RE2::PartialMatch(sentence, other_work) && !RE2::PartialMatch(sentence, adds_a_check))
      return Calling::something_else;
    if (RE2::PartialMatch(sentence, sets_right) || RE2::PartialMatch(sentence, fault)) return Calling::fix;
  }
  return RE2::PartialMatch(message, closes) ? Calling::fix : Calling::nothing;
}

Calling calling_of(History& history, const Change& change, const std::set<std::string>& files) {
  const std::string subject = history.git()->subject(change.after);
  const std::string message = history.git()->message(change.after);
  std::vector callings{calling_in(subject, message)};
  if (has_other_label(subject) || subject.starts_with("Revert \"") || is_about_upkeep(subject)) return callings.front();
  callings.push_back(calling_of_branch(message));
  for (const auto& file : files) {
    if (is_changelog(file))
      callings.push_back(calling_in_changelog(lines_of(history.state(change.before, file)),
                                              lines_of(history.state(change.after, file))));
  }
  return is_in(Calling::fix, callings) ? Calling::fix : std::ranges::max(callings);
}

}  // namespace pawl
