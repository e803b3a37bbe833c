#include "tree/test_outputs.hpp"

#include <unordered_set>

#include "base/text.hpp"

namespace pawl {
namespace {

constexpr const char* built_list = "built-files";
constexpr std::string_view path_separator("\0", 1);

/// Folders come before what they hold.
Strings paths_below(const fs::path& folder) {
  Strings paths;
  for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied))
    paths.push_back(entry.path().native().substr(folder.native().size() + 1));
  return paths;
}

}  // namespace

void note_start_of_tests(const fs::path& folder) {
  if (!fs::exists(folder / built_list))
    write_atomically(folder / built_list, join(paths_below(folder), path_separator));
}

void remove_test_outputs(const fs::path& folder) {
  const auto list = try_read_file(folder / built_list);
  if (!list) return;
  const Strings paths = split(*list, path_separator);
  const std::unordered_set<std::string> built(paths.begin(), paths.end());
  for (const auto& path : paths_below(folder)) {
    if (!built.contains(path) && path != built_list) remove_tree(folder / path);
  }
  fs::remove(folder / built_list);
}

}  // namespace pawl
