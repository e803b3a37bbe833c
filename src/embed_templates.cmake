# Writes the templates and the Python adapter into one C++ source, so that an installed pawl needs no data files.
set(entries "")
function(pawl_embed folder pattern prefix)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/${pattern}")
  list(FILTER names EXCLUDE REGEX "__pycache__")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
    file(READ "${folder}/${name}" text)
    string(APPEND entries "      {\"${prefix}${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(entries "${entries}" PARENT_SCOPE)
endfunction()
pawl_embed("${PROJECT_SOURCE_DIR}/templates" "*" "")
pawl_embed("${CMAKE_CURRENT_SOURCE_DIR}/adapter" "*.py" "adapter/")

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
