#pragma once

#include "adopt/accounts.hpp"

namespace pawl {

/// The groups of tests that are tried for a fix, one after another.
enum class Round { sources, detectors, readers, commands, rest };

/// One fix on its way through the rounds.
struct SearchStep {
  Fix* fix;
  bool is_own = false;  ///< The tests are those that the change brought.
  FixUndo undo = {};
  /// If `undo` takes later edits with it: what takes only those.
  std::vector<PlacedHunk> control = {};
  Strings files = {};      ///< Of the tests' side, in which no source shows a test that the change brought.
  bool is_guess = false;   ///< Those were taken for the product at first.
  std::string added = {};  ///< The lines that the change added on the tests' side.
  std::map<TestRef, TestRef> at_fix = {};
  std::map<TestRef, PassedOver> passed_over = {};

  // Of the present round.
  Runnables tests = {};
  Trial trial = {};
  std::vector<std::vector<Candidate>> proposed = {};  ///< Each group is tried only if none before it holds.

  [[nodiscard]] bool calls_itself_a_fix() const { return fix->account->is_fix; }
  [[nodiscard]] bool fits_todays_code() const {
    return undo.is_worth_trying() && (undo.is_whole() || calls_itself_a_fix());
  }
  void pass_over(const TestRef& test, PassedOver::Why why, const std::string& reason) {
    passed_over[test] = {test, fix->change.after, why, reason};
  }
};

}  // namespace pawl
