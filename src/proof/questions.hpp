#pragma once

#include <cstddef>
#include <vector>

#include "model/reason.hpp"
#include "pawl/verdict.hpp"

namespace pawl {

/// What the runs showed of a regression whose test passed on today's code.
struct Observations {
  struct Part {
    enum class State { tried, reverted, cannot_try };
    State state = State::cannot_try;
    std::size_t failing = 0;        ///< Checks that fail with this part of the undo.
    std::size_t failed_before = 0;  ///< The same before the test was edited.
  };

  bool fails_without_neighbours = false;
  bool earlier_test_shows_bug = false;
  std::vector<Part> parts = {};
  bool is_flaky = false;
  bool is_proved_on_commits = false;
  bool is_edited = false;
};

struct Decision {
  enum class Proof { undo, commits, none };

  Verdict verdict = Verdict::passed;
  Cause cause = Cause::other;
  Proof proof = Proof::none;
  std::size_t part = 0;  ///< The position of the one that the cause is about.

  bool operator==(const Decision&) const = default;
};

/// Asks the four questions of docs/guard.md. The first "no" decides.
Decision decide(const Observations& seen);

}  // namespace pawl
