#include "store/mirror.hpp"

#include <set>

#include "base/interrupt.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

void place_link(const fs::path& link, const fs::path& target) {
  if (fs::is_symlink(link) && fs::read_symlink(link) == target) return;
  fs::remove_all(link);
  fs::create_directories(link.parent_path());
  fs::create_symlink(target, link);
}

/// Makes `folder` below `copy` a real folder, and likewise each one above it, with links to their other entries.
void open_folders(const fs::path& original, const fs::path& copy, const fs::path& folder, bool fill_last) {
  fs::path at;
  const auto open = [&](bool fill) {
    const fs::path here = at.empty() ? copy : copy / at;
    if (fs::is_symlink(here)) fs::remove(here);
    fs::create_directories(here);
    if (!fill || !fs::is_directory(original / at)) return;
    for (const auto& entry : fs::directory_iterator(original / at)) {
      const fs::path link = here / entry.path().filename();
      if (fs::is_symlink(link) || !fs::exists(link)) place_link(link, entry.path());
    }
  };
  for (const auto& part : folder) {
    if (part == ".") continue;
    open(true);
    at /= part;
  }
  open(fill_last);
}

/// Links everything around the project, so that paths such as ../lib work. Returns the empty or earlier project root.
fs::path surround(const Workspace& workspace, const fs::path& top) {
  fs::create_directories(top);
  if (workspace.root == workspace.top) return top;
  const fs::path prefix = workspace.root.lexically_relative(workspace.top);
  open_folders(workspace.top, top, prefix, false);
  fs::remove(top / ".git");
  return top / prefix;
}

void copy_if_changed(const fs::path& from, const fs::path& to) {
  if (fs::is_symlink(from)) return place_link(to, fs::read_symlink(from));
  write_if_changed(to, read_file(from));
  const fs::perms wanted = fs::status(from).permissions() | fs::perms::owner_write;
  if (fs::status(to).permissions() != wanted) fs::permissions(to, wanted);
}

bool is_installed_dependencies(const fs::path& path) {
  return path.filename() == "node_modules" || fs::exists(path / "pyvenv.cfg");
}

/// What the copy consists of: files to copy, and ignored entries to link to.
TreeListing contents_of(const Workspace& workspace, Mirror::Ignored ignored) {
  TreeListing tree = list_tree(workspace.root, workspace.root == workspace.checkout);
  std::erase_if(tree.files, [&](const std::string& path) { return workspace.staged.contains(path); });
  std::erase_if(tree.ignored, [&](const std::string& path) {
    const bool holds_staged =
        std::ranges::any_of(workspace.staged, [&](const auto& file) { return is_below(file.first, path); });
    return holds_staged || (ignored == Mirror::Ignored::omit && !is_installed_dependencies(workspace.root / path));
  });
  return tree;
}

void fill(const Workspace& workspace, const TreeListing& tree, const fs::path& root) {
  for (const auto& path : tree.files) {
    throw_if_interrupted();
    copy_if_changed(workspace.root / path, root / path);
  }
  for (const auto& path : tree.ignored) place_link(root / path, workspace.root / path);
  for (const auto& [path, bytes] : workspace.staged) write_if_changed(resolve_inside(root, path), bytes);
}

/// Removes what is not `wanted`. A build's own outputs stay, but only if `earlier` says that pawl did not copy them.
void remove_stale(const fs::path& root, const std::set<std::string>& wanted, const std::set<std::string>& earlier) {
  std::vector<fs::path> stale;
  for (auto entry = fs::recursive_directory_iterator(root); entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string path = entry->path().native().substr(root.native().size() + 1);
    const bool is_folder = !entry->is_symlink() && entry->is_directory();
    if (is_folder ? wanted.contains(path) : earlier.contains(path) && !wanted.contains(path)) {
      stale.push_back(entry->path());
      entry.disable_recursion_pending();
    }
  }
  for (const auto& path : stale) fs::remove_all(path);
}

}  // namespace

Mirror::Mirror(const Workspace& workspace, const std::string& purpose, Ignored ignored)
    : folder_(workspace.cache() / (purpose + "-" + workspace.slot)), lock_(folder_) {
  const TreeListing tree = contents_of(workspace, ignored);
  Strings wanted = tree.files;
  append(wanted, tree.ignored);
  append(wanted, keys_of(workspace.staged));

  // The list of copied files ends in a mark. Without it, a copy was cut short or the cache is damaged: start over.
  const fs::path ledger = folder_ / "copied";
  const std::string separator(1, '\0');
  const Strings earlier = split(try_read_file(ledger).value_or(""), separator);
  if (earlier.back() != "whole") {
    for (const auto& entry : fs::directory_iterator(folder_)) fs::remove_all(entry.path());
  }
  fs::remove(ledger);
  root_ = surround(workspace, folder_ / "tree");
  remove_stale(root_, {wanted.begin(), wanted.end()}, {earlier.begin(), earlier.end() - 1});
  fill(workspace, tree, root_);
  wanted.emplace_back("whole");
  write_file(ledger, join(wanted, separator));
}

StagedView::StagedView(const Workspace& workspace) : root_(workspace.root) {
  if (workspace.staged.empty()) return;
  const fs::path& top = temp_.emplace().path();
  const fs::path prefix = workspace.root.lexically_relative(workspace.top);
  root_ = workspace.root == workspace.top ? top : top / prefix;
  std::set<fs::path> opened;
  for (const auto& [path, bytes] : workspace.staged) {
    const fs::path folder = (prefix / path).parent_path();
    if (opened.insert(folder).second) open_folders(workspace.top, top, folder, true);
    write_file(root_ / path, bytes);
  }
}

Workspace copy_workspace(const Workspace& workspace, const fs::path& folder, const std::string& slot,
                         Mirror::Ignored ignored) {
  fill(workspace, contents_of(workspace, ignored), surround(workspace, folder));
  return workspace.copy_at(folder, slot);
}

}  // namespace pawl
