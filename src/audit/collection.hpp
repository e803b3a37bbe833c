#pragma once

#include "audit/evidence.hpp"
#include "check/services.hpp"

namespace pawl {

/// Adds the intact Python and native regressions, and the ordinary tests below `also`, and runs them with coverage.
void collect_coverage(const Services& services, const Strings& also, Audit& audit);

/// How a test's run counts in an audit. An ordinary test has no receipt to meet, so its mocks are its own affair.
Judgement judge_audited(const AuditedTest& test, const TestRun& run, const Layout& layout);

}  // namespace pawl
