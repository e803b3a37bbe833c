#pragma once

#include "adopt/search_step.hpp"

namespace pawl {

/// Says why a test that went red was not proved.
void note_failed_proof(const Services& services, SearchStep& step, const Candidate& candidate);

/// Says of the change's own tests what the runs so far have shown. A proof may say more.
/// Returns how many of them the project's settings deselect.
std::size_t note_unanswered(const Services& services, SearchStep& step, Round round);

/// The own tests to report as passed over, once all rounds are done. Their reasons become doubts about the fix.
std::vector<PassedOver> settle_passed_over(SearchStep& step);

}  // namespace pawl
