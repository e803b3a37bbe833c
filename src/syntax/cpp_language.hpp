#pragma once

#include <memory>

#include "syntax/language.hpp"

namespace pawl {

std::unique_ptr<Language> make_cpp_language();

}  // namespace pawl
