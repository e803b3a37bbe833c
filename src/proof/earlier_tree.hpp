#pragma once

#include "toolbox/toolbox.hpp"
#include "tree/history.hpp"
#include "undo/renames.hpp"

namespace pawl {

/// Today's product with the tests of a commit, their data, settings and build files.
struct EarlierTree {
  Overlay files;  ///< What turns today's tree into that.
  Renames names;  ///< Of the product, since the commit. The files follow them.
};

/// `tests` say which files build and steer them. Throws if this clone lacks one of those.
EarlierTree earlier_tree(const Workspace& today, const Toolbox& tools, History& history, const std::string& commit,
                         const TestSpecs& tests);

}  // namespace pawl
