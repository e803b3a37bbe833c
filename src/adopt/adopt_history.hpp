#pragma once

#include "adopt/adoption.hpp"

namespace pawl {

/// Guards each test that a change after `options.since` added or edited, and that is proved for that change.
/// `paths` are folders, files or tests to keep to. It saves as it goes, and returns what it has after an interrupt.
Findings adopt_history(const Services& services, const Strings& paths, const AdoptOptions& options);

}  // namespace pawl
