#pragma once

#include "check/services.hpp"
#include "undo/undo.hpp"

namespace pawl {

/// The functions, classes, macros and imports that some lines seem to define, in any common language.
std::set<std::string> names_defined_in(const Strings& lines);

/// Whether the hunk only adds such a thing, so that by itself it changes nothing.
bool only_defines(const Hunk& hunk);

/// The functions that the hunks define or stand in.
std::set<std::string> functions_around(const Workspace& tree, const std::vector<PlacedHunk>& hunks);

/// Later code often uses a function or an import that the fix added. Taking that away would break it for another
/// reason. Returns how many hunks had to stay although they replace some code.
std::size_t leave_what_is_needed(const Services& services, const Change& change, std::vector<PlacedHunk>& hunks);

}  // namespace pawl
