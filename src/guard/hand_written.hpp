#pragma once

#include <vector>

#include "model/manifest.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Reads FILE::TEST, with FILE relative to the current folder or the project root. A bare FILE has an empty name.
/// The name of one case of a parametrised test stands for the whole test.
TestRef parse_test_name(const Workspace& workspace, const std::string& text);

/// A manifest for each named test, bound but with no signature or proof. A bare FILE names all its tests.
/// Throws if a test does not exist.
std::vector<Manifest> bind_hand_written(const Workspace& workspace, const Strings& names);

}  // namespace pawl
