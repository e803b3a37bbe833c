#pragma once

#include "model/report.hpp"
#include "targets/backend.hpp"

namespace pawl {

/// The verdict for one run of a regression's test on today's code.
Judgement judge_run(const Manifest& regression, const TestRun& run);

/// The same, with the next step for a fix that now refuses the input on purpose.
Judgement judge_and_advise(const Manifest& regression, const TestRun& run);

/// Whether the run failed with the regression's bug. With no signature recorded yet, any failure but a timeout does.
bool shows_bug(const Manifest& regression, const TestRun& run);

/// Whether the test ended without failing, whatever it reached.
bool ended_green(const TestRun& run);

}  // namespace pawl
