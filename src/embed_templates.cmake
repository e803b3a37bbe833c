# Writes every file below templates/ into one C++ source, so that an installed pawl needs no data files.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/templates" "${PROJECT_SOURCE_DIR}/templates/*")
list(FILTER templates EXCLUDE REGEX "__pycache__")
set(entries "")
foreach(name IN LISTS templates)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/templates/${name}")
  file(READ "${PROJECT_SOURCE_DIR}/templates/${name}" text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

set(embedded_files_source "${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp")
file(WRITE "${embedded_files_source}.new" "#include <map>
#include <string_view>

namespace pawl {
const std::map<std::string_view, std::string_view>& embedded_files() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
}  // namespace pawl
")
file(COPY_FILE "${embedded_files_source}.new" "${embedded_files_source}" ONLY_IF_DIFFERENT)
set_source_files_properties("${embedded_files_source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
