#pragma once

#include <memory>

#include "python/runtime.hpp"
#include "syntax/language.hpp"

namespace pawl {

std::unique_ptr<Language> make_python_language(PythonRuntime& python);

}  // namespace pawl
