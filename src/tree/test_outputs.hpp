#pragma once

#include "base/files.hpp"

namespace pawl {

// The cache keeps what builds made. What tests and their tools wrote, such as a log with the job's environment, goes.

/// Records what the copy in `folder` holds, now that it is built.
void note_start_of_tests(const fs::path& folder);

/// Removes what came after that, if there is such a record.
void remove_test_outputs(const fs::path& folder);

}  // namespace pawl
