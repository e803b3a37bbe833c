#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace pawl {

/// What pawl concluded about one regression: the `verdict` of its JSON reports.
enum class Verdict {
  passed,
  intact,
  retired,
  proven,
  reproduced,
  failed_differently,
  timed_out,
  drifted,
  not_proven,
  missing,
  moved,
  weakened,
  redirected,
  not_run,
  invalid,
  inconclusive,
  edited,
};

namespace detail {
inline constexpr std::array<std::string_view, 17> verdict_names{
    "passed",     "intact",  "retired",    "proven",       "reproduced", "failed_differently",
    "timed_out",  "drifted", "not_proven", "missing",      "moved",      "weakened",
    "redirected", "not_run", "invalid",    "inconclusive", "edited"};
}  // namespace detail

constexpr std::string_view to_string(Verdict verdict) {
  return detail::verdict_names.at(static_cast<std::size_t>(verdict));
}

constexpr std::optional<Verdict> parse_verdict(std::string_view name) {
  for (std::size_t i = 0; i < detail::verdict_names.size(); ++i) {
    if (detail::verdict_names.at(i) == name) return static_cast<Verdict>(i);
  }
  return std::nullopt;
}

/// 0: all is well. 1: a test is red. 2: the guard itself is broken.
constexpr int exit_code(Verdict verdict) {
  if (verdict <= Verdict::proven || verdict == Verdict::edited) return 0;
  return verdict <= Verdict::not_proven ? 1 : 2;
}

}  // namespace pawl
