#pragma once

#include <memory>

#include "frameworks/framework.hpp"
#include "python/runtime.hpp"

namespace pawl {

/// Runs pytest in sessions that are forked from warm workers.
std::unique_ptr<Framework> make_pytest_framework(PythonRuntime& python);

}  // namespace pawl
