#include "tree/copy_plan.hpp"

#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/paths.hpp"
#include "git/git.hpp"
#include "store/cache.hpp"
#include "tree/plug_and_play.hpp"

namespace pawl {
namespace {

using EntryKind = CopyPlan::Entry::Kind;
using Origin = CopyPlan::Entry::Origin;

bool is_readable(const fs::path& path) { return ::access(path.c_str(), R_OK) == 0; }

bool copy_with_mode(const fs::path& source, const fs::path& target) {
  const fs::file_status present = fs::symlink_status(target);
  if (fs::is_regular_file(present) && present.permissions() == fs::status(source).permissions() &&
      fs::file_size(target) == fs::file_size(source) && read_file(target, SIZE_MAX) == read_file(source, SIZE_MAX))
    return false;
  fs::exists(present) ? remove_tree(target) : void(fs::create_directories(target.parent_path()));
  return fs::copy_file(source, target);
}

}  // namespace

CopyPlan::CopyPlan(const Workspace& workspace, Ignored ignored, Links links) : top_(workspace.top) {
  const TreeListing& listing = workspace.repository();
  for (const auto& path : listing.files) entries_.emplace_hint(entries_.end(), path, Entry());
  if (links == Links::large_folders) link_large_folders(workspace);
  const auto is_linked = [&](const std::string& path) {
    return std::ranges::any_of(folders_above(path + "/"),
                               [&](const auto& folder) { return entries_.contains(folder); });
  };
  for (const auto& path : listing.empty_folders) {
    if (!is_linked(path)) entries_[path].kind = EntryKind::folder;
  }
  for (const auto& path : listing.ignored) {
    const fs::path full = top_ / path;
    if (is_linked(path) || (!fs::is_symlink(full) && !is_readable(full))) continue;
    const bool is_dependency = is_installed_dependencies(full);
    if (is_dependency && links == Links::none) {
      add_tree(path, Origin::dependency, false);
    } else if (is_dependency && full.filename() == "node_modules" && fs::is_directory(full)) {
      link_packages(path);
    } else if (is_dependency) {
      entries_[path] = {EntryKind::link, Origin::dependency};
    } else if (is_installed_by_yarn(path)) {
      add_tree(path, Origin::dependency, links != Links::none && fs::is_directory(full));
    } else if (ignored == Ignored::keep) {
      if (links == Links::none && add_linked_data(path)) continue;
      // Composer's loader finds the project's own classes from its real path.
      add_tree(path, Origin::ignored, links != Links::none && !is_readable(full / "composer/autoload_real.php"));
    }
  }
  add_git_data("");
  for (const auto& path : listing.submodules) {
    if (!is_linked(path)) add_git_data(path + "/");
  }
}

void CopyPlan::add_tree(const std::string& path, Origin origin, bool may_link) {
  constexpr std::size_t max_entries = 1000;
  constexpr std::size_t max_bytes = 16 * mebibyte;
  std::map<std::string, Entry> inside;
  std::uintmax_t bytes = 0;
  const auto is_large = [&] { return may_link && (inside.size() > max_entries || bytes > max_bytes); };
  const std::function<void(const fs::directory_entry&)> add = [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().lexically_relative(top_);
    if (is_large() || is_one_of(entry.path().filename().native(), {".git", "__pycache__"}) || entry == cache_home())
      return;
    if (entry.is_symlink() || (entry.is_regular_file() && is_readable(entry))) {
      inside[name] = {EntryKind::copy, origin};
      bytes += entry.is_symlink() ? 0 : entry.file_size();
    } else if (entry.is_directory() && ::access(entry.path().c_str(), R_OK | X_OK) == 0) {
      const std::size_t known = inside.size();
      std::ranges::for_each(fs::directory_iterator(entry), add);
      if (inside.size() == known) inside[name] = {EntryKind::folder, origin};
    }
  };
  const bool is_build = may_link && is_build_tree(top_ / path);
  if (!is_build) add(fs::directory_entry(top_ / path));
  if (is_build || is_large()) inside = {{path, {EntryKind::link, origin}}};
  entries_.merge(inside);
}

bool CopyPlan::add_linked_data(const std::string& path) {
  std::error_code dangling;
  const fs::path real = fs::canonical(top_ / path, dangling);
  if (dangling || relative_to(top_, real) || relative_to(real, top_)) return false;
  CopyPlan beside(real.parent_path());
  beside.add_tree(real.filename(), Origin::ignored, true);
  if (std::ranges::any_of(beside.entries_, [](const auto& one) { return one.second.kind == EntryKind::link; }))
    return false;
  for (const auto& [name, entry] : beside.entries_)
    entries_[path + name.substr(real.filename().native().size())] = {entry.kind, entry.origin, {}, beside.top_ / name};
  return !beside.entries_.empty();
}

void CopyPlan::link_packages(const std::string& folder) {
  for (const auto& entry : fs::directory_iterator(top_ / folder)) {
    const std::string name = entry.path().filename();
    const std::string path = fs::path(folder) / name;
    if (entry.is_symlink()) {
      entries_[path] = {EntryKind::copy, Origin::dependency};  // A package of the same repository has to be the copy's.
    } else if ((name.starts_with('@') || name == ".bin") && entry.is_directory()) {
      link_packages(path);
    } else if (!name.starts_with(".vite") && !name.starts_with(".pnpm-") && name != ".cache" && name != ".tmp") {
      entries_[path] = {EntryKind::link, Origin::dependency};
    }
  }
}

void CopyPlan::add_git_data(const std::string& prefix) {
  const auto git = find_git_folders(top_ / prefix);
  if (!git) return;
  const std::string own = prefix + ".git/";
  const auto add_file = [&](const fs::path& folder, const fs::path& file) {
    if (fs::is_regular_file(file))
      entries_[own + file.lexically_relative(folder).native()] = {EntryKind::copy, Origin::git, nullptr, file};
  };
  const auto add_text = [&](const char* name, const std::string& text) {
    entries_[own + name] = {EntryKind::text, Origin::git, std::make_shared<FileState>(FileState{text})};
  };
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(git->own, absent)) {
    const std::string name = entry.path().filename();
    if (name == "HEAD" || name == "index" || name.starts_with("sharedindex.")) add_file(git->own, entry);
  }
  for (const char* name : {"packed-refs", "shallow", "info/exclude"}) add_file(git->common, git->common / name);
  entries_[own + "refs/pawl"] = {EntryKind::folder, Origin::git};  // Git insists on refs/, even if all are packed.
  for (const auto& entry : fs::recursive_directory_iterator(git->common / "refs", absent)) add_file(git->common, entry);
  add_text("objects/info/alternates", (git->common / "objects").native() + "\n");
  // The config may hold a token, so it is only named.
  add_text("config", fmt::format("[include]\n\tpath = {}\n", compact_json((git->common / "config").native())));
}

void CopyPlan::link_large_folders(const Workspace& workspace) {
  constexpr std::size_t few_enough = 3000;
  if (entries_.size() <= few_enough) return;
  struct Folder {
    std::size_t files = 0;
    bool has_code = false;
    bool has_tests = false;  ///< A test finds the project by its own real path.
  };
  std::map<std::string_view, Folder> folders;
  for (const auto& path : workspace.repository().files) {
    const bool is_script = is_one_of(extension_of(path), {"py", "sh"});
    const bool is_test = is_script && workspace.config.layout.is_test_side(path);
    for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      Folder& folder = folders[std::string_view(path).substr(0, slash)];
      folder = {folder.files + 1, folder.has_code || is_script, folder.has_tests || is_test};
    }
  }
  std::vector<std::pair<std::string_view, Folder>> largest(folders.begin(), folders.end());
  std::ranges::stable_sort(largest, std::greater(),
                           [](const auto& entry) { return std::pair(!entry.second.has_code, entry.second.files); });
  for (const auto& [name, folder] : largest) {
    if (entries_.size() <= few_enough) break;
    const std::string path(name);
    if (folder.has_tests || !has_folder(path) || is_below(workspace.from_top(config_file), path)) continue;
    entries_.erase(entries_.lower_bound(path + '/'), entries_.lower_bound(path + char{'/' + 1}));
    entries_[path].kind = EntryKind::link;
  }
}

void CopyPlan::open_folder(const std::string& path) {
  const Origin origin = entries_.extract(path).mapped().origin;
  for (const auto& entry : fs::directory_iterator(top_ / path)) {
    const bool is_folder = !entry.is_symlink() && entry.is_directory();
    if (entry.path().filename() != ".git")
      entries_[entry.path().lexically_relative(top_)] = {is_folder ? EntryKind::link : EntryKind::copy, origin};
  }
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
      plan.entries_[path] = {EntryKind::text, Origin::project, std::make_shared<FileState>(state)};
    }
  }
  return plan;
}

bool CopyPlan::has_folder(const std::string& path) const {
  if (const auto found = entries_.find(path); found != entries_.end()) return found->second.kind == EntryKind::folder;
  const auto below = entries_.lower_bound(path + '/');
  return below != entries_.end() && is_below(below->first, path);
}

FileState CopyPlan::for_copy(const std::string& path, FileState file, const fs::path& copy) const {
  if (file.is_file() && is_package_map(path))
    return {relocate_packages(file.bytes, top_, top_ / path, copy / path), file.kind};
  const fs::path target = (fs::path(path).parent_path() / file.bytes).lexically_normal();
  if (file.kind != FileState::Kind::link || (target.is_relative() && *target.begin() != "..")) return file;
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical((top_ / path).parent_path() / file.bytes, unreadable);
  const auto inside = relative_to(top_, real);
  if (inside || target.is_relative()) file.bytes = inside ? copy / *inside : real;
  return file;
}

bool CopyPlan::place(const std::string& path, const fs::path& copy) const {
  throw_if_interrupted();
  const Entry& entry = entries_.at(path);
  const fs::path source = entry.source.empty() ? top_ / path : entry.source;
  switch (entry.kind) {
    case EntryKind::folder: return fs::create_directories(copy / path);
    case EntryKind::link: return write_state(copy / path, {source, FileState::Kind::link});
    case EntryKind::text: return write_state(copy / path, for_copy(path, *entry.text, copy));
    case EntryKind::copy: break;
  }
  if (!fs::is_regular_file(fs::symlink_status(source)))
    return write_state(copy / path, for_copy(path, read_state(source), copy));
  if (!is_readable(source)) return false;
  return is_package_map(path) ? write_state(copy / path, for_copy(path, read_state(source), copy))
                              : copy_with_mode(source, copy / path);
}

}  // namespace pawl
