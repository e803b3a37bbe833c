#include "tree/file_types.hpp"

#include "base/paths.hpp"

namespace pawl {

bool is_cpp_source(std::string_view path) { return is_one_of(extension_of(path), {"c", "cc", "cpp", "cxx", "C"}); }

bool is_cpp_header(std::string_view path) {
  return is_one_of(extension_of(path), {"h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp"});
}

bool is_cmake_file(std::string_view path) { return path.ends_with("CMakeLists.txt") || path.ends_with(".cmake"); }

bool is_build_script(std::string_view path) {
  return is_cmake_file(path) || is_one_of(extension_of(path), {"mk", "am", "ac"}) ||
         is_one_of(path.substr(path.rfind('/') + 1), {"Makefile", "makefile", "GNUmakefile", "Makefile.in", "configure",
                                                      "meson.build", "meson_options.txt", "meson.options"});
}

}  // namespace pawl
