#pragma once

#include "check/services.hpp"

namespace pawl {

/// What later runs must show, from a run without the fix and one on today's code. Either may be missing: a test can be
/// accepted without proof, or before its bug is fixed.
Receipt receipt_from(const Services& services, const TestSpec& regression, const Evidence& evidence);

/// Whether a receipt asks for less than both the earlier one and one taken afresh.
bool is_laxer(const Receipt& today, const Receipt& old, const Receipt& fresh);

/// Puts into the manifest all that a proof showed besides the bug itself.
void take_evidence(const Services& services, const Evidence& evidence, Manifest& regression);

/// The verdict for a run on today's code, with the next step for a fix that now refuses the input on purpose.
Judgement verdict_with_advice(const Services& services, const TestSpec& regression, const TestRun& run);

}  // namespace pawl
