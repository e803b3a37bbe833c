#pragma once

#include <memory>

#include "frameworks/framework.hpp"
#include "python/runtime.hpp"

namespace pawl {

std::unique_ptr<Framework> make_pytest_framework(PythonRuntime& python);

}  // namespace pawl
