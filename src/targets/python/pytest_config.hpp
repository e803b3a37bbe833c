#pragma once

#include <array>
#include <string>

#include "base/text.hpp"

namespace pawl {

/// The files that can hold pytest's settings.
inline constexpr std::array pytest_config_files{"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"};

bool is_pytest_config(const std::string& path);

/// The lines of such a file that are meant for pytest, without comments; "" if it has none.
std::string pytest_section(const std::string& text);

}  // namespace pawl
