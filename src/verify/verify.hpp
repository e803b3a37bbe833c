#pragma once

#include <optional>
#include <string>

#include "check/inspection.hpp"
#include "suite/plan.hpp"

namespace pawl {

struct VerifyOptions {
  CheckOptions check;
  SuiteFilter filter;
  std::size_t min_jobs = 1;
  std::optional<Shard> shard;
  std::string changed_since;
  bool record_coverage = false;
  bool fail_fast = false;
};

Report check_all(const Services& services, const CheckOptions& options);

/// The static check, and the jobs that `verify_all` would run.
Report plan_all(const Services& services, const VerifyOptions& options);

/// The static check, then the jobs of the intact regressions. Writes nothing in the checkout.
Report verify_all(const Services& services, const VerifyOptions& options);

}  // namespace pawl
