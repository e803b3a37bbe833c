#pragma once

#include "check/manifest_history.hpp"
#include "check/services.hpp"
#include "model/finding.hpp"

namespace pawl {

struct AdoptOptions {
  std::string fix;    ///< For named tests; "" is the commit that added each.
  std::string since;  ///< Instead of named tests.
  Strings tags;
  Strings refs;
  bool dry_run = false;
  Seconds time = 0;              ///< No limit if 0.
  std::string grep;              ///< Picks the fixes by their messages, in place of the usual rule.
  bool only_finds_gaps = false;  ///< A change that does not call itself a fix is none, and a project may have no tests.
};

/// A hand-written test and the change that it may guard. The claim has an undo if the test was seen to fail with that.
struct Candidate {
  Claim claim;
  Choice choice = Choice::tests;
  Evidence evidence = {};
  bool is_new_work =
      true;  ///< If not, the test has passed a review, and is worth no further runs to see if it is hollow.

  [[nodiscard]] const TestSpec& test() const { return claim.test; }
  [[nodiscard]] bool is_deselected() const { return evidence.green.reason.cause == Cause::deselected; }
};

/// Proves candidates, and makes regressions of those that hold.
class Adoption {
 public:
  Adoption(const Services& services, const AdoptOptions& options, Findings& result);

  /// The regression that has this test, for this change if one is given.
  [[nodiscard]] const Manifest* guarding(const TestRef& test, const std::optional<Change>& change) const;

  /// Sets the evidence of each, in the copies of `services`. A test that is proved also has to pass with its new trace.
  void prove(const Services& services, std::vector<Candidate>& candidates, bool suspects_new_api) const;

  /// Adds a finding for each candidate that is proved, and writes their manifests all at once.
  /// Returns the regression of each, if it has one now.
  std::vector<std::optional<Manifest>> keep(const std::vector<Candidate>& candidates);

  /// If a sanitizer may be why the test does not pass today, leaves that off for it.
  bool leave_off_sanitizer(TestSpec& test, const TestRun& today) const;

 private:
  [[nodiscard]] bool is_for(const Manifest& regression, const Change& change) const;
  [[nodiscard]] Manifest regression_of(const Candidate& candidate) const;
  [[nodiscard]] const Manifest* guarding_same_fix(const Manifest& regression) const;

  const Services& services_;
  const AdoptOptions& options_;
  Findings& result_;

  std::multimap<TestRef, Manifest> guarded_;
  std::set<TestRef> proved_;  ///< In this run.
  std::set<std::string> ids_;
  std::map<std::string, LostManifest> lost_;  ///< The manifests that were deleted, by ID.
};

/// The finding for a test that is not adopted.
Finding refusal(const TestSpec& test, const Reason& reason);

}  // namespace pawl
