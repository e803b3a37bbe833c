#pragma once

#include <string>

#include "check/changed_tests.hpp"
#include "check/fix_undo.hpp"

namespace pawl {

/// For a change that touched nothing on the tests' side: the files of its "product" that may be tests after all.
/// The weakest sign is a main(), which counts only `with_programs`.
Strings guess_test_files(const Services& services, const Change& change, const Strings& product, bool with_programs);

/// The test files that may read `files`: those files themselves, and those that name one of them or a folder above one.
Strings readers_of(const Workspace& tree, const Strings& files, const Strings& test_files);

/// The lines that the change added to these files.
std::string lines_added(History& history, const Change& change, const std::set<std::string>& files);

/// Those of `test_files` that are named after a file of the fix, or that name one of its functions.
Strings files_that_name(const Workspace& tree, const FixUndo& fix, const Strings& test_files);

/// A few tests that name a function of the fix, or else their files.
Strings nearest_tests(const Services& services, const FixUndo& fix, const Strings& test_files);

/// How long an end of the test's name stands in the text; 0 if none that could tell it.
std::size_t length_of_mention(const std::string& name, const std::string& text);

/// The file that a test's name resembles most, and how much.
std::pair<std::size_t, std::string> nearest_file(const std::string& name, const Strings& files);

/// Where to record a test of the project's own command: in a file that its fix `touched`, and that is `behind` it.
std::string file_for_command(const Strings& behind, const Strings& touched, const std::string& name);

}  // namespace pawl
