#pragma once

#include "adopt/red_tests.hpp"
#include "check/changed_tests.hpp"
#include "check/fix_messages.hpp"
#include "check/fix_undo.hpp"

namespace pawl {

/// A change that is a fix or may prove to be one, and what is known of its guard so far.
struct Fix {
  Change change;
  Account* account;
  Strings product;  ///< The files.
  bool is_under_way = false;
  FixUndo undo = {};
  ChangedTests brought = {};

  Undo guarded_lines = {};  ///< What its regressions undo.
  std::set<const Runnable*> tried = {};
  std::set<const Runnable*> green = {};  ///< With all of `undo`.
  Reason doubt = {};                     ///< Why not to call it unguarded, whatever the other tests do.

  [[nodiscard]] bool is_guarded() const { return account->state == Account::State::guarded; }
  void note_doubt(const Reason& reason) { doubt = doubt.empty() ? reason : doubt; }
};

using Fixes = std::vector<Fix*>;

/// The manifests that can be read, and whose tests are there.
std::vector<Manifest> regressions_in_force(const Services& services);

/// `commits` are those that the change consists of.
bool was_made_for(const Manifest& regression, const Fix& fix, const Strings& commits);

/// Enters the regression as a guard of the fix.
void credit(Fix& fix, const Manifest& regression, Account::Guard guard);

/// Gives its state to a fix for which no test was proved, once all have been tried.
void close_account(Fix& fix);

}  // namespace pawl
