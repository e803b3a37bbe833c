#pragma once

#include "check/services.hpp"
#include "model/finding.hpp"

namespace pawl {

/// Pieces of the data files among the project's tests, small enough to start a search from.
std::vector<Input> test_data_of(const Services& services);

}  // namespace pawl
