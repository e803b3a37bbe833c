#pragma once

#include <memory>

#include "frameworks/test_reader.hpp"
#include "python/runtime.hpp"

namespace pawl {

std::unique_ptr<TestReader> make_pytest_reader(PythonRuntime& python, const Workspace& checkout);

}  // namespace pawl
