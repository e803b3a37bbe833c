#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/coverage.hpp"
#include "model/finding.hpp"

namespace pawl {

/// The fix that a search is after.
struct Aim {
  LinesByFile lines;         ///< Where it stands in today's code.
  LinesByFile undone_lines;  ///< The same places with the fix undone.
  Strings text;              ///< Its lines on both sides.
  std::string message;
  std::vector<TestRef> tests;  ///< Those that come closest to it, first.
};

/// What tells the code with a fix undone from today's.
struct Contrast {
  /// Each passes today, and fails without the fix; or, if `results` is set, it gives another result there.
  /// Its origin says what both sides do, where the failure does not.
  std::vector<Input> inputs = {};

  /// What both sides give for an input, or "" if they do not differ.
  std::function<std::string(const Input&)> results = {};
  bool is_minimal = false;
  std::size_t tried = 0;
  std::optional<bool> reached = {};  ///< Whether any input ran the fix's lines, where that can be seen.
  std::vector<Input> corpus = {};    ///< What the search for the next fix should start from.
};

/// The strings, characters and numbers of the fix's lines, and what its message quotes.
Strings literals_of(const Aim& aim);

}  // namespace pawl
