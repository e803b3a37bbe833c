#pragma once

#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace pawl {

/// A hash of the text without comments and formatting, where pawl can tell which those are.
std::string hash_of_meaning(const std::string& file, const std::string& text);

/// Binds each test to all of its file.
std::vector<BoundTest> bind_whole_files(const Workspace& tree, const std::vector<const Manifest*>& regressions);

}  // namespace pawl
