#include "tree/tree_listing.hpp"

#include "base/paths.hpp"
#include "git/git.hpp"

namespace pawl {
namespace {

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code unreadable;
  return fs::exists(folder / name, unreadable);
}

void add_repository(const fs::path& root, const std::string& prefix, const fs::path& cache, TreeListing& listing) {
  const auto git = Git::open(root);
  const auto head = git ? git->resolve("HEAD") : std::nullopt;
  const GitFiles tracked = head ? git->files(*head) : GitFiles();
  const auto is_tracked = [&](const std::string& path) {
    const auto below = tracked.lower_bound(path + "/");
    return tracked.contains(path) || (below != tracked.end() && is_below(below->first, path));
  };
  for (auto entry = fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& full = entry->path();
    const std::string path = full.native().substr(root.native().size() + 1);
    const bool is_folder = !entry->is_symlink() && entry->is_directory();
    const auto is_foreign = [&] {
      return (is_folder && (is_build_tree(full) || has_entry(full, "pyvenv.cfg"))) || (git && git->is_ignored(path));
    };
    if (is_one_of(full.filename().native(), {".git", ".pawl", "__pycache__"}) || full == cache) {
      entry.disable_recursion_pending();
    } else if (!is_tracked(path) && is_foreign()) {
      listing.ignored.push_back(prefix + path);
      entry.disable_recursion_pending();
    } else if (!is_folder) {
      if (entry->is_symlink() || entry->is_regular_file()) listing.files.push_back(prefix + path);
      if (entry->is_symlink()) listing.links.push_back(prefix + path);
    } else if (tracked.contains(path) && has_entry(full, ".git")) {
      listing.submodules.push_back(prefix + path);
      add_repository(full, prefix + path + "/", cache, listing);  // A submodule has ignore rules of its own.
      entry.disable_recursion_pending();
    } else if (std::error_code unreadable; fs::is_empty(full, unreadable)) {
      listing.empty_folders.push_back(prefix + path);
    }
  }
}

}  // namespace

TreeListing list_tree(const fs::path& root, const fs::path& cache) {
  TreeListing listing;
  add_repository(root, "", cache, listing);
  for (Strings* list : {&listing.files, &listing.links, &listing.empty_folders, &listing.ignored})
    std::ranges::sort(*list);
  return listing;
}

bool is_build_tree(const fs::path& folder) {
  return has_entry(folder, "CMakeCache.txt") || has_entry(folder, "meson-private") || has_entry(folder, "CACHEDIR.TAG");
}

bool is_installed_dependencies(const fs::path& folder) {
  return folder.filename() == "node_modules" || has_entry(folder, "pyvenv.cfg");
}

}  // namespace pawl
