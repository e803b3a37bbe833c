#pragma once

#include <memory>

#include "targets/framework.hpp"
#include "targets/python/runtime.hpp"

namespace pawl {

std::unique_ptr<Framework> make_pytest_framework(PythonRuntime& python);

}  // namespace pawl
