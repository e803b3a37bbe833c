#pragma once

#include "frameworks/test_run.hpp"
#include "model/report.hpp"
#include "store/config.hpp"

namespace pawl {

/// The one place where the facts of any framework become an outcome. A pass needs the regression's whole receipt.
TestRun judge(const TestSpec& regression, RunFacts facts, const Layout& layout);

/// The reason, with the path and the next step if the run tried to write in a protected place.
Reason with_refused_write(Reason reason, const TestRun& run);

/// The verdict for one run of a regression's test on today's code.
Judgement verdict_of(const TestSpec& regression, const TestRun& run, const Layout& layout);

/// Whether the run failed with the regression's bug.
bool shows_bug(const TestSpec& regression, const TestRun& run, const Layout& layout);

/// How long a test may run. It follows from the commit alone, never from an earlier run.
Seconds time_limit(const Config& config, const TestSpec& regression);

/// One job for each regression, at the seed at which its failure was seen.
std::vector<TestJob> single_jobs(const Config& config, const TestSpecs& regressions);

/// The seed at which every failure is first seen.
inline constexpr int first_seed = 1;

}  // namespace pawl
