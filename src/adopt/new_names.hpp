#pragma once

#include <string>

#include "adopt/adoption.hpp"
#include "check/fix_undo.hpp"

namespace pawl {

/// Whether what a test said without a change, in a failure or an error of its build, names something that the change
/// added to these files: a word that they hold more often since, or a new file.
bool names_an_addition(const Services& services, const Change& change, const Strings& product, const std::string& said);

/// Whether the test itself uses such a name. If not, it was only stopped along with a neighbour that does.
bool uses_an_addition(const Services& services, const Change& change, const Strings& product, const TestSpec& test,
                      const std::string& said);

/// A test that stops without the change needs a new name only if the change added one that it speaks of. Otherwise
/// its failure may be the bug, so it is proved again.
void doubt_new_api(const Services& services, const Adoption& adoption, const Change& change, const Strings& product,
                   Candidate& candidate);

/// Takes the hunks out of the undo that bring the new names of which a test spoke. Returns whether it could.
bool keep_new_names(const Services& services, const Change& change, const std::string& said,
                    std::vector<PlacedHunk>& hunks);

}  // namespace pawl
