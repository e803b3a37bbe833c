#pragma once

#include "adopt/adoption.hpp"

namespace pawl {

/// Takes the proof from each test that fails without its fix only because it reads the product's source text, looks for
/// a private name that the fix added, or watches a mock of a function that the fix changed.
void refuse_hollow_tests(const Services& services, std::vector<Candidate>& candidates);

}  // namespace pawl
