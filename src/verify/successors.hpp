#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// For each regression whose test is gone, looks for one that was added or edited since, and is proved for its
/// symptoms. That successor takes the place of a hand-written test as an edit would; for a generated one it is only
/// named.
void find_successors(const Services& services, const std::string& base, std::vector<Inspected>& entries);

/// The same for each hand-written test that an edit has cost a symptom, among the tests that were added since it was
/// accepted. Returns the regressions that have a successor now, and are yet to be proved with it.
std::vector<Inspected*> follow_split_tests(const Services& services, std::vector<Inspected>& entries);

}  // namespace pawl
