#pragma once

#include <string_view>

namespace pawl {

/// Shows what pawl is doing on one self-replacing line of stderr, if that is a terminal. "" clears the line.
void show_progress(std::string_view activity);

}  // namespace pawl
