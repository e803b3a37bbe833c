#pragma once

#include <memory>

#include "inputs/target_kind.hpp"

namespace pawl {

std::unique_ptr<TargetKind> make_command_kind();

}  // namespace pawl
