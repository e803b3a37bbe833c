#include "tree/copy_plan.hpp"

#include <set>

#include "base/interrupt.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

using EntryKind = CopyPlan::Entry::Kind;

}  // namespace

CopyPlan::CopyPlan(const Workspace& workspace, Ignored ignored, bool may_link) : top_(workspace.top) {
  const TreeListing& listing = workspace.repository();
  for (const auto& path : listing.files) entries_.emplace_hint(entries_.end(), path, Entry());
  if (may_link) link_large_folders(workspace);
  for (const auto& path : listing.empty_folders) entries_[path].kind = EntryKind::folder;
  for (const auto& path : listing.ignored) {
    if (fs::path(path).filename() == "node_modules" && fs::is_directory(top_ / path)) {
      link_packages(path);
    } else if (is_installed_dependencies(top_ / path)) {
      entries_[path].kind = EntryKind::link;
    } else if (ignored == Ignored::keep) {
      add_ignored(path);
    }
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.second.kind != EntryKind::copy &&
           std::ranges::any_of(folders_above(entry.first),
                               [&](const auto& folder) { return entries_.contains(folder); });
  });
}

void CopyPlan::add_ignored(const std::string& path) {
  // A write through a link would reach the checkout, so only what is too large to copy is linked.
  constexpr std::size_t max_entries = 1000;
  constexpr std::size_t max_bytes = 16 * mebibyte;
  const fs::path full = top_ / path;
  if (fs::is_symlink(full) || !fs::is_directory(full)) {
    const bool is_small = fs::is_symlink(full) || (fs::is_regular_file(full) && fs::file_size(full) <= max_bytes);
    entries_[path].kind = is_small ? EntryKind::copy : EntryKind::link;
    return;
  }
  std::map<std::string, Entry> inside{{path, {EntryKind::folder}}};
  std::uintmax_t bytes = 0;
  bool fits = !is_build_tree(full);
  for (auto entry = fs::recursive_directory_iterator(full, fs::directory_options::skip_permission_denied);
       fits && entry != fs::recursive_directory_iterator(); ++entry) {
    if (is_one_of(entry->path().filename().native(), {".git", "__pycache__"})) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || entry->is_regular_file()) {
      inside.erase(path);
      inside[entry->path().lexically_relative(top_)] = {};
      bytes += entry->is_symlink() ? 0 : entry->file_size();
    }
    fits = inside.size() <= max_entries && bytes <= max_bytes;
  }
  if (fits) return entries_.merge(inside);
  entries_[path].kind = EntryKind::link;
}

void CopyPlan::link_packages(const std::string& folder) {
  for (const auto& entry : fs::directory_iterator(top_ / folder)) {
    const std::string name = entry.path().filename();
    const std::string path = fs::path(folder) / name;
    if (entry.is_symlink()) {
      entries_[path].kind = EntryKind::copy;  // A package of the same repository has to be the copy's.
    } else if (name.starts_with('@') && entry.is_directory()) {
      link_packages(path);
    } else if (!name.starts_with(".vite") && name != ".cache" && name != ".tmp") {
      entries_[path].kind = EntryKind::link;
    }
  }
}

void CopyPlan::link_large_folders(const Workspace& workspace) {
  constexpr std::size_t many_documents = 100;
  constexpr std::size_t few_enough = 3000;
  struct Folder {
    std::size_t files = 0;
    bool has_code = false;
    bool has_tests = false;  ///< A test finds the project by its own real path.
  };
  std::map<std::string_view, Folder> folders;
  for (const auto& path : workspace.repository().files) {
    const bool is_test_side = workspace.config.layout.is_test_side(path);
    const bool is_test = is_test_side && is_one_of(extension_of(path), {"py", "sh"});
    for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      Folder& folder = folders[std::string_view(path).substr(0, slash)];
      folder = {folder.files + 1, folder.has_code || is_test_side || !is_document(path), folder.has_tests || is_test};
    }
  }
  std::vector<std::pair<std::string_view, Folder>> largest(folders.begin(), folders.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second.files; });
  for (const auto& [name, folder] : largest) {
    const std::string path(name);
    const bool is_worth_it = (!folder.has_code && folder.files >= many_documents) || entries_.size() > few_enough;
    if (!is_worth_it || folder.has_tests || !has_folder(path) || is_below(workspace.from_top(config_file), path))
      continue;
    entries_.erase(entries_.lower_bound(path + '/'), entries_.lower_bound(path + char{'/' + 1}));
    entries_[path].kind = EntryKind::link;
  }
}

void CopyPlan::open_folder(const std::string& path) {
  entries_.erase(path);
  for (const auto& entry : fs::directory_iterator(top_ / path))
    entries_[entry.path().lexically_relative(top_)].kind =
        entry.is_directory() && !entry.is_symlink() ? EntryKind::link : EntryKind::copy;
}

CopyPlan CopyPlan::with_overlay(const Workspace& workspace) const {
  CopyPlan plan = *this;
  for (const auto& [from_root, state] : workspace.staged) {
    const std::string path = workspace.from_top(from_root);
    for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      const auto folder = plan.entries_.find(path.substr(0, slash));
      if (folder == plan.entries_.end() || (folder->second.kind != EntryKind::link && !state.is_file())) continue;
      if (folder->second.kind == EntryKind::link && fs::is_directory(top_ / folder->first)) {
        plan.open_folder(path.substr(0, slash));
      } else {
        plan.entries_.erase(folder);  // It is a file or a link today, and a folder in this tree.
      }
    }
    if (state.kind == FileState::Kind::absent) {
      plan.entries_.erase(path);
    } else {
      plan.entries_.erase(plan.entries_.lower_bound(path + '/'), plan.entries_.lower_bound(path + char{'/' + 1}));
      plan.entries_[path] = {EntryKind::staged, &state};
    }
  }
  return plan;
}

bool CopyPlan::has_folder(const std::string& path) const {
  if (const auto found = entries_.find(path); found != entries_.end()) return found->second.kind == EntryKind::folder;
  const auto below = entries_.lower_bound(path + '/');
  return below != entries_.end() && is_below(below->first, path);
}

bool CopyPlan::place(const std::string& path, const fs::path& copy) const {
  throw_if_interrupted();
  const Entry& entry = entries_.at(path);
  switch (entry.kind) {
    case EntryKind::folder: return fs::create_directories(copy / path);
    case EntryKind::link: return write_state(copy / path, {top_ / path, FileState::Kind::link});
    case EntryKind::staged: return write_state(copy / path, *entry.staged);
    case EntryKind::copy: break;
  }
  return write_state(copy / path, read_state(top_ / path));
}

}  // namespace pawl
