#include "tree/plug_and_play.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace pawl {
namespace {

/// "FOLDER/__virtual__/NAME/2/PATH" stands for "FOLDER/../../PATH".
std::string relocated(const std::string& location, const fs::path& top, const fs::path& from, const fs::path& to) {
  static const RE2 virtual_path(R"((.*?)/__virtual__/([^/]+)/(\d{1,3})/(.*))", RE2::Latin1);
  std::string folder;
  std::string name;
  int steps_up = 0;
  std::string path = location;
  const bool is_virtual = RE2::FullMatch(location, virtual_path, &folder, &name, &steps_up, &path);
  for (; steps_up > 0; --steps_up) path.insert(0, "../");
  const fs::path package = (from / folder / path).lexically_normal();
  if (relative_to(top, package)) return location;
  path = package.lexically_relative((to / folder).lexically_normal());
  if (!is_virtual) return path;
  for (; path.starts_with("../"); ++steps_up) path.erase(0, 3);
  return fmt::format("{}/__virtual__/{}/{}/{}", folder, name, steps_up, path);
}

}  // namespace

bool is_installed_by_yarn(const fs::path& path) {
  return path.filename().native().starts_with(".pnp.") || std::ranges::count(path, ".yarn") > 0;
}

bool is_package_map(const fs::path& file) {
  return file.filename() == ".pnp.cjs" || file.filename() == ".pnp.data.json";
}

std::string relocate_packages(const std::string& text, const fs::path& top, const fs::path& original,
                              const fs::path& copy) {
  static const RE2 entry(R"re((\s*"packageLocation": ")([^"]*)(".*))re", RE2::Latin1);
  const fs::path from = fs::weakly_canonical(original.parent_path());
  const fs::path to = fs::weakly_canonical(copy.parent_path());
  Strings lines = split(text, "\n");
  for (std::string& line : lines) {
    if (std::string key, location, rest; RE2::FullMatch(line, entry, &key, &location, &rest))
      line = fmt::format("{}{}{}", key, relocated(location, top, from, to), rest);
  }
  return join(lines, "\n");
}

}  // namespace pawl
