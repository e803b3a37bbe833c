#pragma once

#include <vector>

#include "model/finding.hpp"

namespace pawl {

/// The inputs in some files and folders, in order of name. Of an AFL++ output folder only the crashes and hangs count.
/// A file that cannot be an input, such as one over the limit, adds to `errors`.
std::vector<Input> read_inputs(const Strings& paths, Strings& errors);

/// For a target that reads a folder: each of these is one input. With `are_parents`, each folder in them is.
std::vector<Input> read_folder_inputs(const Strings& paths, bool are_parents, Strings& errors);

}  // namespace pawl
