#include "tree/linked_places.hpp"

#include "base/paths.hpp"
#include "git/git.hpp"

namespace pawl {
namespace {

void add_target(const fs::path& link, const fs::path& top, std::set<fs::path>& places) {
  std::error_code dangling;
  const fs::path target = fs::canonical(link, dangling);
  if (dangling || relative_to(top, target) || !target.has_relative_path()) return;
  const bool is_kernels = is_one_of(target.relative_path().begin()->native(), {"dev", "proc", "sys"});
  if (!is_kernels) places.insert(target);
}

/// Dependencies and build trees are too large to walk, and link whole packages only near their top.
void add_targets_below(const fs::path& folder, const fs::path& top, std::set<fs::path>& places) {
  const bool is_shallow = is_installed_dependencies(folder) || is_build_tree(folder);
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable);
       entry != fs::recursive_directory_iterator(); entry.increment(unreadable)) {
    if (entry->is_symlink(unreadable)) add_target(entry->path(), top, places);
    if (is_shallow && !entry->path().filename().native().starts_with('@')) entry.disable_recursion_pending();
  }
}

}  // namespace

std::set<fs::path> linked_places(const Workspace& checkout) {
  constexpr std::size_t most = 64;  // Each costs every child a mount.
  const TreeListing& listing = checkout.repository();
  std::set<fs::path> places;
  for (const auto& path : listing.links) add_target(checkout.top / path, checkout.top, places);
  for (const auto& path : listing.ignored) {
    const fs::path full = checkout.top / path;
    fs::is_symlink(full) ? add_target(full, checkout.top, places) : add_targets_below(full, checkout.top, places);
  }
  const auto depth = [](const fs::path& path) { return std::distance(path.begin(), path.end()); };
  while (places.size() > most) {
    const auto deepest = depth(std::ranges::max(places, {}, depth));
    for (const auto& place : std::exchange(places, {}))
      places.insert(depth(place) == deepest ? place.parent_path() : place);
  }
  return places;
}

std::vector<fs::path> other_worktrees(const Workspace& checkout) {
  const auto git = find_git_folders(checkout.top);
  std::vector<fs::path> found;
  if (!git) return found;
  if (git->common.filename() == ".git") found.push_back(git->common.parent_path());
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(git->common / "worktrees", none)) {
    if (const auto dot_git = try_read_file(entry.path() / "gitdir"))
      found.push_back((entry.path() / trim(*dot_git)).parent_path());
  }
  return found;
}

}  // namespace pawl
