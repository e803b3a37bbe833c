#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace pawl {

/// The shell scripts that pawl writes for command targets.
std::unique_ptr<Framework> make_script_framework();

}  // namespace pawl
