#pragma once

#include <array>
#include <string>

#include "tree/workspace.hpp"

namespace pawl {

/// The files that can hold pytest's settings.
inline constexpr std::array pytest_config_files{"pytest.toml",    ".pytest.toml", "pytest.ini", ".pytest.ini",
                                                "pyproject.toml", "tox.ini",      "setup.cfg"};

bool is_pytest_config(const std::string& path);

/// The sections of such a file that concern pytest, without comments; "" if it has none.
std::string pytest_section(const std::string& text);

/// Whether pytest or unittest would collect the file, by the usual names or the project's `python_files`.
bool is_pytest_module(const Workspace& tree, const std::string& file);

/// The words of one setting, in the file that pytest would read for a test in `file`.
Strings pytest_setting(const Workspace& tree, const std::string& file, const std::string& key);

}  // namespace pawl
