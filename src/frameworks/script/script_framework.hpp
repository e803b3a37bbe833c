#pragma once

#include <memory>

#include "frameworks/framework.hpp"
#include "frameworks/test_reader.hpp"

namespace pawl {

/// The shell scripts that pawl writes for command targets.
std::unique_ptr<Framework> make_script_framework();
std::unique_ptr<TestReader> make_script_reader();

}  // namespace pawl
