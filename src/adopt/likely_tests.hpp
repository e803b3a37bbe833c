#pragma once

#include <string>

#include "check/changed_tests.hpp"

namespace pawl {

/// For a change that touched nothing on the tests' side: the files of its "product" that may be tests after all.
Strings guess_test_files(const Services& services, const Change& change, const Strings& product);

/// The test files that may read `files`, in rounds: those files themselves, then those that name one of them, then
/// those that name a folder above one. No file is in two rounds.
std::vector<Strings> readers_of(const Workspace& tree, const Strings& files, Strings test_files);

/// How much a test's name has in common with a path.
std::size_t resemblance(const std::string& name, const std::string& path);

}  // namespace pawl
