#pragma once

#include "adopt/adoption.hpp"

namespace pawl {

/// Guards each named test that fails without its fix and passes with it.
Findings adopt_tests(const Services& services, const Strings& names, const AdoptOptions& options);

}  // namespace pawl
