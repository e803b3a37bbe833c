#pragma once

#include <array>
#include <string>

#include "base/error.hpp"

namespace pawl {

/// Why a test did not run or does not count, where code has to tell the ways apart.
enum class Cause {
  other,
  cut_short,      ///< The run ended before the test's turn.
  fail_fast,      ///< Another test had failed.
  switched_off,   ///< It is skipped, disabled or not collected.
  deselected,     ///< The project's own settings leave it out of a plain run.
  does_not_load,  ///< Its file cannot be imported or compiled.
  passes_without_fix,
  symptom_lost,
  fix_reverted,
  bug_is_back,  ///< An earlier version of the test shows the bug on today's code.
  flaky,
  cannot_prove,
  refused_write,
};

inline constexpr std::array cause_names{
    "other",         "cut_short",          "fail_fast",    "switched_off", "deselected",
    "does_not_load", "passes_without_fix", "symptom_lost", "fix_reverted", "bug_is_back",
    "flaky",         "cannot_prove",       "refused_write"};

/// Why something is as it is, for people. Code decides by `cause`, never by the texts.
struct Reason {
  std::string text;
  std::string next;  ///< The next step.
  Cause cause = Cause::other;
  std::string diff;

  Reason() = default;
  Reason(std::string what, std::string step = "", Cause why = Cause::other)
      : text(std::move(what)), next(std::move(step)), cause(why) {}
  Reason(const char* what) : text(what) {}
  Reason(const Error& error, Cause why = Cause::other) : Reason(error.what(), error.hint(), why) {}

  [[nodiscard]] bool empty() const { return text.empty(); }

  /// The same with `context` in front, and with `step` if it has no next step of its own.
  [[nodiscard]] Reason within(const std::string& context, const std::string& step = "") const {
    Reason wider = *this;
    wider.text.insert(0, context);
    if (next.empty()) wider.next = step;
    return wider;
  }

  [[nodiscard]] std::string describe() const {
    return text + (diff.empty() ? "" : "\n" + diff) + (next.empty() ? "" : "\nnext: " + next);
  }
};

}  // namespace pawl
