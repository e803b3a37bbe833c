#pragma once

#include <memory>

#include "targets/language.hpp"

namespace pawl {

std::unique_ptr<Language> make_cpp_language();

}  // namespace pawl
