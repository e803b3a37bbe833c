#pragma once

#include "check/inspection.hpp"

namespace pawl {

/// Where each test has gone that is not where its manifest says, if it can be found in another file or class.
/// A hand-written one has to have its old body, unless the project lets edited tests be proved.
std::vector<std::optional<TestRef>> find_moved_tests(const Services& services, const std::string& base,
                                                     const TestSpecs& lost);

}  // namespace pawl
