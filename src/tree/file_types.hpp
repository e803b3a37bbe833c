#pragma once

#include <string_view>

namespace pawl {

bool is_cpp_source(std::string_view path);
bool is_cpp_header(std::string_view path);
bool is_cmake_file(std::string_view path);

/// A file of CMake, Make, Meson or autotools.
bool is_build_script(std::string_view path);

inline bool is_python_source(std::string_view path) { return path.ends_with(".py"); }

}  // namespace pawl
