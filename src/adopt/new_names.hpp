#pragma once

#include <string>

#include "check/services.hpp"

namespace pawl {

/// Whether what a test said without a change, in a failure or an error of its build, names something that the change
/// added to these files: a word that they hold more often since, or a new file.
bool names_an_addition(const Services& services, const Change& change, const Strings& product, const std::string& said);

}  // namespace pawl
