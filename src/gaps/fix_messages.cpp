#include "gaps/fix_messages.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace pawl {

bool reads_as_fix(const std::string& subject, const std::string& message) {
  static const RE2 advisory(R"(\b(CVE-\d{4}-\d+|GHSA(-\w{4}){3}))", RE2::Latin1);
  static const RE2 other_type(R"((?i)^\W*(feat(ure)?|docs?|style|refactor|perf|tests?|chore|build|ci)(\([^)]*\))?!?:)",
                              RE2::Latin1);
  static const RE2 mends(
      R"((?i)(^|[^\w-])((bug|hot)-?)?fix(es|ed|ing|ups?)?($|[^\w-])|\b(mend|repair|correct)(s|ed)?\b)", RE2::Latin1);
  static const RE2 adds(R"((?i)^(\[[^\]]*\] *|\S+: +)?(add|implement|introduce|support|new)(s|ed|ing)?\b)",
                        RE2::Latin1);
  static const RE2 fault(
      R"((?i)\b(bugs?|crash(es|ing)?|segfaults?|(over|under)(flow|run|read)s?|leaks?|regression|hangs?|deadlock|race|)"
      R"(infinite (loop|recursion)|off.by.one|out.of.bounds?|use.after.free|double.free|uninitiali[sz]ed|)"
      R"(undefined behaviou?r|null (pointer|deref\w*)|incorrect(ly)?|wrong(ly)?|broken)\b|\w(Error|Exception)\b)",
      RE2::Latin1);
  static const RE2 closes(R"((?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +(issue +)?([\w./-]*#\d+|https?://\S+))",
                          RE2::Latin1);

  static const RE2 revert(R"re((?i)^(?:revert:? +"(.*)"|revert: +(.*)).*)re", RE2::Latin1);

  // A revert quotes what it takes back. Only that of a revert can bring a fix.
  if (std::string quoted, plain; RE2::FullMatch(subject, revert, &quoted, &plain)) {
    std::string twice;
    return RE2::FullMatch(quoted + plain, revert, &twice)
               ? reads_as_fix(twice, twice)
               : RE2::PartialMatch(replace_all(message, quoted + plain, ""), closes);
  }
  if (RE2::PartialMatch(subject, other_type)) return false;
  if (RE2::PartialMatch(message, advisory)) return true;
  // A feature closes its issue too, and may well be about crashes.
  std::string own_words = subject;
  RE2::GlobalReplace(&own_words, closes, "");
  if (RE2::PartialMatch(own_words, mends)) return true;
  static const RE2 checks(R"((?i)\b(check|guard|missing|bound)s?\b)", RE2::Latin1);
  if (RE2::PartialMatch(subject, adds) && !RE2::PartialMatch(subject, checks)) return false;
  return RE2::PartialMatch(subject, fault) || RE2::PartialMatch(message, closes);
}

}  // namespace pawl
