#include "build/support.hpp"

#include "base/hash.hpp"
#include "base/templates.hpp"

namespace pawl {

void write_support_files(const fs::path& folder) {
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with("native/") && !path.ends_with(".mustache"))
      write_if_changed(folder / fs::path(path).filename(), text);
  }
}

std::string toolchain_key(const Toolchain& tools) {
  Strings key{tools.cc, tools.cxx, tools.compile_flags};
  for (const char* name : {"CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                           "LIBRARY_PATH", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "PKG_CONFIG_PATH"}) {
    key.push_back(env_value(name));
  }
  if (const auto compiler = find_program(tools.cxx))
    append(key, Strings{fs::canonical(*compiler), std::to_string(fs::file_size(*compiler)),
                        std::to_string(fs::last_write_time(*compiler).time_since_epoch().count())});
  return hash_fields(key).substr(0, 12);
}

std::string first_error(const Completed& done, const fs::path& root) {
  Strings lines = split_lines(replace_all(done.err.empty() ? done.out : done.err, root.string() + "/", ""));
  const auto first = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error") || contains(line, "Error") || contains(line, "undefined reference") ||
           contains(line, "cannot find");
  });
  if (first != lines.end()) lines.erase(lines.begin(), first);
  std::erase_if(lines, [](const std::string& line) { return contains(line, "make") && contains(line, "***"); });
  lines.resize(std::min<std::size_t>(lines.size(), 12));
  return last_lines(join(lines, "\n"), lines.size());
}

Environment build_environment() {
  return {{"ASAN_OPTIONS", "detect_leaks=0"}, {"MAKEFLAGS", std::nullopt}, {"LC_ALL", "C"}};
}

}  // namespace pawl
