#pragma once

#include <memory>

#include "targets/framework.hpp"

namespace pawl {

std::unique_ptr<Framework> make_gtest_framework();

}  // namespace pawl
