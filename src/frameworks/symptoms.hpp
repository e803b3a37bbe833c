#pragma once

#include "frameworks/test_run.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// The symptoms of a run in `tree`, in a form that is the same in any copy.
Symptoms read_symptoms(const Workspace& tree, const TestSpec& regression, const RunFacts& run);

}  // namespace pawl
