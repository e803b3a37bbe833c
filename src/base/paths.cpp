#include "base/paths.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

namespace pawl {
namespace {

[[noreturn]] void refuse_path(std::string_view path) {
  throw Error(fmt::format("the path {} leaves the repository", preview(path)),
              "use a path below the project root, with no '..' and no symlink to the outside");
}

}  // namespace

void require_relative(std::string_view relative) {
  if (relative.empty() || relative.starts_with('/')) refuse_path(relative);
  if (std::ranges::any_of(relative, [](char c) { return c >= 0 && c < ' '; })) refuse_path(relative);
  for (const auto& part : split(relative, "/")) {
    if (part == ".." || part == ".git") refuse_path(relative);
  }
}

fs::path resolve_inside(const fs::path& root, std::string_view relative) {
  require_relative(relative);
  std::string path = root.native();
  for (const auto& part : split(relative, "/")) {
    path.append("/").append(part);
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) continue;
    std::error_code dangling;
    const auto inside = relative_to(root, fs::canonical(path, dangling));
    if (dangling || !inside || is_below(*inside, ".git")) refuse_path(relative);
  }
  return path;
}

std::optional<std::string> relative_to(const fs::path& root, const fs::path& path) {
  const std::string relative = path.lexically_normal().lexically_relative(root);
  if (relative.empty() || is_below(relative, "..")) return std::nullopt;
  return relative;
}

bool is_below(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::string way_up(std::string_view file) {
  const auto depth = std::ranges::count(file, '/');
  return depth == 0 ? "." : join(Strings(depth, ".."), "/");
}

std::string_view extension_of(std::string_view path) {
  const auto dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : path.substr(dot + 1);
}

bool have_same_type(std::string_view one, std::string_view other) {
  const auto is_script = [](std::string_view path) {
    return is_one_of(extension_of(path), {"js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"});
  };
  return extension_of(one) == extension_of(other) || (is_script(one) && is_script(other));
}

Strings folders_above(const std::string& file) {
  Strings folders;
  for (fs::path folder = file; !folder.empty();) folders.push_back(folder = folder.parent_path());
  return folders;
}

}  // namespace pawl
