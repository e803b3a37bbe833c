#pragma once

#include "targets/backend.hpp"

namespace pawl {

std::unique_ptr<Backend> make_command_backend(const Workspace& workspace);

}  // namespace pawl
