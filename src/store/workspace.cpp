#include "store/workspace.hpp"

#include <set>

#include "base/git.hpp"
#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "store/target_config.hpp"

namespace pawl {
namespace {

fs::path cache_home() {
  if (const std::string own = env_value("PAWL_CACHE_DIR"); !own.empty()) return fs::weakly_canonical(fs::absolute(own));
  if (const std::string xdg = env_value("XDG_CACHE_HOME"); xdg.starts_with('/'))
    return fs::weakly_canonical(xdg) / "pawl";
  if (const std::string home = env_value("HOME"); !home.empty()) return fs::weakly_canonical(home) / ".cache/pawl";
  throw Error("there is no folder for the cache: HOME is not set", "set PAWL_CACHE_DIR");
}

}  // namespace

Workspace Workspace::open(const fs::path& start, int threads) {
  const fs::path root = find_project_root(fs::canonical(start));
  return {root, find_git_top(root).value_or(root), root, load_config(root), threads};
}

Workspace Workspace::copy_at(const fs::path& folder, const std::string& new_slot) const {
  return {root == top ? folder : folder / root.lexically_relative(top), folder, checkout, config, threads, new_slot};
}

std::optional<std::string> Workspace::read(const std::string& path) const {
  if (const auto found = staged.find(path); found != staged.end()) return found->second;
  return try_read_file(resolve_inside(root, path), max_witness_bytes);
}

fs::path Workspace::cache() const { return cache_home() / sha256(checkout.native()).substr(0, 16); }

const Strings& Workspace::files() const {
  std::call_once(listing->once, [this] { listing->files = list_tree(root, root == checkout).files; });
  return listing->files;
}

std::optional<TargetConfig> Workspace::target_of(const std::string& kind, const std::string& name) const {
  if (const auto found = config.targets.find(name); found != config.targets.end()) {
    return found->second.kind == kind ? std::optional(found->second) : std::nullopt;
  }
  return kind == "python" && is_module_name(name) ? std::optional(implicit_target(name)) : std::nullopt;
}

TreeListing list_tree(const fs::path& root, bool use_git) {
  const auto git = use_git ? Git::open(root) : nullptr;
  const auto head = git ? git->resolve("HEAD") : std::nullopt;
  const GitFiles tracked = head ? git->files(*head) : GitFiles();
  const auto is_tracked = [&](const std::string& path) {
    const auto below = tracked.lower_bound(path + "/");
    return tracked.contains(path) || (below != tracked.end() && is_below(below->first, path));
  };
  const fs::path cache = cache_home();

  TreeListing listing;
  for (auto entry = fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string path = entry->path().native().substr(root.native().size() + 1);
    const bool is_folder = !entry->is_symlink() && entry->is_directory();
    const auto is_foreign = [&] {
      const bool generated =
          is_folder && (fs::exists(entry->path() / "CMakeCache.txt") || fs::exists(entry->path() / "pyvenv.cfg"));
      return generated || (git && git->is_ignored(path));
    };
    if (is_one_of(entry->path().filename().native(), {".git", ".pawl", "__pycache__"}) || entry->path() == cache) {
      entry.disable_recursion_pending();
    } else if (!is_tracked(path) && is_foreign()) {
      listing.ignored.push_back(path);
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || entry->is_regular_file()) {
      listing.files.push_back(path);
    }
  }
  std::ranges::sort(listing.files);
  return listing;
}

}  // namespace pawl
