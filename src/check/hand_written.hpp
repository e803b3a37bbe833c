#pragma once

#include <algorithm>
#include <vector>

#include "check/services.hpp"

namespace pawl {

/// Reads FILE::TEST, with FILE relative to the current folder or the project root. A bare FILE has an empty name.
/// The name of one case of a parametrised test stands for the whole test.
TestRef parse_test_name(const Services& services, const std::string& text);

/// The folder that `text` names, from the project root, or nothing if it names none.
std::optional<std::string> parse_folder(const Workspace& workspace, const std::string& text);

/// The files of hand-written tests below a folder; "." is the whole project.
Strings test_files_below(const Services& services, const std::string& folder);

/// The tests of one such file, not bound. Throws if it does not parse.
std::vector<TestSpec> tests_in(const Services& services, const std::string& file);
/// The same, but such a file has none.
std::vector<TestSpec> readable_tests_in(const Services& services, const std::string& file);

/// Each named test, bound but with no signature or proof. A bare FILE or a folder names all its tests.
/// Throws if a test does not exist.
std::vector<TestSpec> bind_hand_written(const Services& services, const Strings& names);

/// The same for tests that were found and not named. One that cannot be bound has no binding.
std::vector<TestSpec> bind_tests(const Services& services, const std::vector<TestRef>& tests);

/// No manifest can name such a file.
inline bool has_control_character(const std::string& file) {
  return std::ranges::any_of(file, [](unsigned char c) { return c < ' '; });
}

}  // namespace pawl
