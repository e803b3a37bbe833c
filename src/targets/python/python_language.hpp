#pragma once

#include <memory>

#include "targets/language.hpp"
#include "targets/python/runtime.hpp"

namespace pawl {

std::unique_ptr<Language> make_python_language(PythonRuntime& python);

}  // namespace pawl
