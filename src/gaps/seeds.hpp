#pragma once

#include "check/services.hpp"
#include "model/finding.hpp"

namespace pawl {

/// Pieces of the data files among the project's tests, small enough to start a search from.
std::vector<Input> test_data_of(const Services& services);

/// What a message may give as an input: quoted text, words that are no prose, and blocks or lines that stand apart.
Strings examples_in(const std::string& message);

/// Those of a fix's message, and the data files that it added.
Strings examples_in(const Services& services, const Change& change);

}  // namespace pawl
