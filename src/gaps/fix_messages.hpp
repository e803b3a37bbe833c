#pragma once

#include <string>

namespace pawl {

/// Whether a commit calls itself a fix. `subject` is what it is called, and `message` all that it says.
bool reads_as_fix(const std::string& subject, const std::string& message);

}  // namespace pawl
