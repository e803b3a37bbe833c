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
  Seconds time = 0;  ///< No limit if 0.
};

/// A hand-written test and the change that it may guard.
struct Candidate {
  Claim claim;
  Choice choice = Choice::tests;
  Evidence evidence = {};

  [[nodiscard]] const TestSpec& test() const { return claim.test; }
  [[nodiscard]] bool is_deselected() const { return evidence.green.reason.cause == Cause::deselected; }
};

/// Proves candidates, and makes regressions of those that hold.
class Adoption {
 public:
  Adoption(const Services& services, const AdoptOptions& options, Findings& result);

  /// The regression that has this test, for this change if one is given.
  [[nodiscard]] const Manifest* guarding(const TestRef& test, const std::optional<Change>& change) const;

  /// A regression that was adopted for this change.
  [[nodiscard]] const Manifest* guarding(const Change& change) const;

  /// Sets the evidence of each. A test that is proved also has to pass with its new trace.
  void prove(std::vector<Candidate>& candidates, bool suspects_new_api) const;

  /// Adds a finding for each candidate that is proved, and writes their manifests all at once.
  void keep(const std::vector<Candidate>& candidates);

 private:
  [[nodiscard]] bool is_for(const Manifest& regression, const Change& change) const;
  [[nodiscard]] Manifest regression_of(const Candidate& candidate) const;
  [[nodiscard]] const Manifest* guarding_same_fix(const Manifest& regression) const;

  const Services& services_;
  const AdoptOptions& options_;
  Findings& result_;

  std::multimap<TestRef, Manifest> guarded_;
  std::set<std::string> ids_;
  std::map<std::string, LostManifest> lost_;  ///< The manifests that were deleted, by ID.
};

/// The finding for a test that is not adopted.
Finding refusal(const TestSpec& test, const Reason& reason);

}  // namespace pawl
