#pragma once

#include "targets/backend.hpp"

namespace pawl {

std::unique_ptr<Backend> make_native_backend(const Workspace& workspace);

}  // namespace pawl
