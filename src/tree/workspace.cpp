#include "tree/workspace.hpp"

#include <set>

#include "base/paths.hpp"
#include "base/process.hpp"
#include "git/git.hpp"
#include "store/cache.hpp"
#include "store/target_config.hpp"

namespace pawl {
namespace {

const TreeListing& project_listing(const Workspace& tree) {
  std::call_once(tree.shared->project_listed, [&] { tree.shared->project = list_tree(tree.root, cache_home()); });
  return tree.shared->project;
}

}  // namespace

Workspace Workspace::open(const fs::path& start, int threads) {
  const fs::path root = find_project_root(fs::canonical(start));
  return {root, find_git_top(root).value_or(root), load_config(root), threads};
}

Workspace Workspace::trial(const Overlay& changes) const {
  Workspace changed = *this;
  changed.is_trial = true;
  for (const auto& [path, file] : changes) changed.staged[path] = file;
  return changed;
}

std::optional<std::string> Workspace::read(const std::string& path) const {
  const auto found = staged.find(path);
  if (found == staged.end()) return try_read_file(resolve_inside(root, path), max_witness_bytes);
  return found->second.is_file() ? std::optional(found->second.bytes) : std::nullopt;
}

FileState Workspace::state(const std::string& path) const {
  if (const auto found = staged.find(path); found != staged.end()) return found->second;
  const fs::path file = from_top(path);
  return read_state((file.has_parent_path() ? resolve_inside(top, file.parent_path().native()) : top) /
                    file.filename());
}

std::string Workspace::from_top(const std::string& path) const {
  std::string full = path.starts_with('/') ? path : relative_to(top, root / path).value_or("../" + path);
  require_relative(full);
  return full;
}

fs::path Workspace::cache() const { return cache_of(root); }

Strings Workspace::files() const {
  const Strings& on_disk = project_listing(*this).files;
  if (staged.empty()) return on_disk;
  std::set<std::string> all(on_disk.begin(), on_disk.end());
  for (const auto& [path, file] : staged) {
    if (file.kind == FileState::Kind::absent) {
      all.erase(path);
    } else if (!path.starts_with("../")) {
      all.insert(path);
    }
  }
  return {all.begin(), all.end()};
}

const TreeListing& Workspace::repository() const {
  if (root == top) return project_listing(*this);
  std::call_once(shared->repository_listed, [this] { shared->repository = list_tree(top, cache_home()); });
  return shared->repository;
}

std::optional<TargetConfig> Workspace::target_of(const std::string& kind, const std::string& name) const {
  if (const auto found = config.targets.find(name); found != config.targets.end()) {
    return found->second.kind == kind ? std::optional(found->second) : std::nullopt;
  }
  return kind == "python" && is_module_name(name) ? std::optional(implicit_target(name)) : std::nullopt;
}

}  // namespace pawl
