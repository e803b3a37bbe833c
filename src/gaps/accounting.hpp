#pragma once

#include "adopt/adoption.hpp"
#include "gaps/todays_suite.hpp"

namespace pawl {

/// A fix that no test is known to notice, and that can still be undone.
struct Gap {
  Change change;
  FixUndo fix;
  std::size_t account = 0;  ///< Its place in the ledger.
};

/// Says of each change after a revision whether its bug could come back unnoticed.
class Accounting {
 public:
  /// `grep` picks the fixes by their messages, in place of the usual words. `result` may hold the regressions that
  /// the changes' own tests have just given. Throws if the range or the pattern is bad.
  Accounting(const Services& services, const Strings& paths, const AdoptOptions& options, const std::string& grep,
             Findings& result);

  /// Fills in the ledger, and adopts a test from elsewhere for each fix that one notices. An interrupt leaves the
  /// remaining fixes inconclusive, and goes on up.
  void run(Seconds time);

  [[nodiscard]] const std::vector<Gap>& gaps() const { return gaps_; }
  TodaysSuite& suite() { return suite_; }

 private:
  [[nodiscard]] bool was_made_for(const Manifest& regression, const Change& change, const FixUndo& fix) const;
  void credit(Account& account, const Manifest& regression, Account::Guard guard);
  void credit_known(Account& account, const Change& change, const FixUndo& fix);
  void try_other_tests(Account& account, const Change& change, const FixUndo& fix);

  const Services& services_;
  const AdoptOptions& options_;
  Findings& result_;
  std::vector<Change> changes_;
  std::vector<Manifest> known_;
  std::set<std::string> own_;  ///< The regressions whose tests came with their fixes.
  TodaysSuite suite_;
  std::vector<Gap> gaps_;
};

/// Throws if the pattern is no regular expression.
void require_pattern(const std::string& grep);

/// `adopt --since`: the tests that came with each change, then the ledger.
Findings adopt_and_account(const Services& services, const Strings& paths, const AdoptOptions& options,
                           const std::string& grep);

}  // namespace pawl
