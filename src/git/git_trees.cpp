#include "git/git.hpp"

#include <fmt/format.h>
#include <git2/sys/repository.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "git/libgit2.hpp"

namespace pawl {
namespace {

bool is_sparse(git_repository* repository) {
  const auto config = acquire(git_config_free, git_repository_config_snapshot, repository);
  int value = 0;
  if (config && git_config_get_bool(&value, config.get(), "core.sparseCheckout") == 0) return value != 0;
  // libgit2 does not read the settings of a single worktree, where `git sparse-checkout` puts this one.
  const auto own = try_read_file(fs::path(git_repository_path(repository)) / "config.worktree");
  return own && contains(*own, "sparseCheckout = true");
}

Owned<git_diff> compare_with_working_tree(git_repository* repository, git_tree* tree) {
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS;
  if (acquire(git_index_free, git_repository_index, repository))
    return acquire(git_diff_free, git_diff_tree_to_workdir_with_index, repository, tree, &options);
  // libgit2 cannot read a sparse, split or unhashed index. Without one it compares contents, which is only slower.
  const auto fresh = acquire(git_repository_free, git_repository_open, git_repository_workdir(repository));
  const auto empty = acquire(git_index_free, git_index_new);
  if (!fresh || git_repository_set_index(fresh.get(), empty.get()) != 0) return {nullptr, git_diff_free};
  // Walking a tree reads the index of the repository that it came from.
  const auto own_tree = acquire(git_tree_free, git_tree_lookup, fresh.get(), git_tree_id(tree));
  return acquire(git_diff_free, git_diff_tree_to_workdir, fresh.get(), own_tree.get(), &options);
}

/// The content that `bytes` stands for if it is an LFS pointer, else `bytes`.
std::string without_lfs(git_repository* repository, std::string bytes, const std::string& name) {
  static const RE2 pointer(R"(version https://\S*git-lfs\S*\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*)");
  std::string hash;
  if (!RE2::FullMatch(bytes, pointer, &hash)) return bytes;
  const fs::path objects = fs::path(git_repository_commondir(repository)) / "lfs/objects";
  auto content = try_read_file(objects / hash.substr(0, 2) / hash.substr(2, 2) / hash);
  if (!content) throw Error("this clone lacks the LFS content of " + name, "run `git lfs fetch --all`");
  return std::move(*content);
}

}  // namespace

std::string Git::from_root(const std::string& path) const {
  return path.starts_with(prefix_) ? path.substr(prefix_.size())
                                   : (top_ / path).lexically_relative(top_ / prefix_).string();
}

std::unique_ptr<Git> Git::submodule(const std::string& path) const {
  // One that is not checked out today was not needed to build, either.
  return fs::exists(top_ / path / ".git") ? open(top_ / path) : nullptr;
}

std::set<std::string> Git::changed_since(const std::string& commit) const { return changed(commit, ""); }

std::set<std::string> Git::changed_between(const std::string& one, const std::string& other) const {
  return changed(one, other);
}

std::set<std::string> Git::changed(const std::string& commit, const std::string& other) const {
  const std::scoped_lock lock(mutex_);
  const auto tree = tree_of(repository_, commit);
  const auto diff = other.empty() ? compare_with_working_tree(repository_, tree.get())
                                  : acquire(git_diff_free, git_diff_tree_to_tree, repository_, tree.get(),
                                            tree_of(repository_, other).get(), nullptr);
  if (!diff) throw git_failure("list what changed since " + short_commit(commit));
  const bool sparse = is_sparse(repository_);
  std::set<std::string> paths;
  for (std::size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    const git_diff_delta& delta = *git_diff_get_delta(diff.get(), i);
    const std::string path = delta.new_file.path;
    const bool was_submodule = delta.old_file.mode == GIT_FILEMODE_COMMIT;
    if (sparse && !fs::exists((top_ / path).parent_path())) continue;
    if (!was_submodule && delta.new_file.mode != GIT_FILEMODE_COMMIT) {
      if (!path.ends_with('/')) paths.insert(from_root(path));
      continue;
    }
    const auto inner = was_submodule && delta.status == GIT_DELTA_MODIFIED ? submodule(path) : nullptr;
    if (!inner) continue;
    const std::string old_commit = git_oid_tostr_s(&delta.old_file.id);
    const std::string new_commit = other.empty() ? "" : git_oid_tostr_s(&delta.new_file.id);
    for (const auto& file : inner->changed(old_commit, new_commit)) paths.insert(from_root(fs::path(path) / file));
  }
  return paths;
}

FileState Git::checked_out(const std::string& commit, const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const std::string full = fs::path(prefix_ + path).lexically_normal();
  const auto tree = tree_of(repository_, commit);
  const auto entry_at = [&](const std::string& at) {
    return acquire(git_tree_entry_free, git_tree_entry_bypath, tree.get(), at.c_str());
  };
  const auto entry = entry_at(full);
  for (const auto& folder : entry ? Strings() : folders_above(full)) {
    const auto outer = folder.empty() ? Owned<git_tree_entry>(nullptr, git_tree_entry_free) : entry_at(folder);
    const auto inner = outer && git_tree_entry_type(outer.get()) == GIT_OBJECT_COMMIT ? submodule(folder) : nullptr;
    if (inner)
      return inner->checked_out(git_oid_tostr_s(git_tree_entry_id(outer.get())), full.substr(folder.size() + 1));
  }
  if (!entry || git_tree_entry_type(entry.get()) != GIT_OBJECT_BLOB) return FileState::absent();

  const std::string name = fmt::format("{} at {}", path, short_commit(commit));
  const auto blob = acquire(git_blob_free, git_blob_lookup, repository_, git_tree_entry_id(entry.get()));
  if (!blob) throw Error("this partial clone lacks " + name, "clone without --filter");
  std::string bytes(static_cast<const char*>(git_blob_rawcontent(blob.get())), git_blob_rawsize(blob.get()));
  const git_filemode_t mode = git_tree_entry_filemode(entry.get());
  if (mode == GIT_FILEMODE_LINK) return {bytes, FileState::Kind::link};
  git_buf converted{};
  if (git_blob_filter(&converted, blob.get(), full.c_str(), nullptr) == 0) bytes.assign(converted.ptr, converted.size);
  git_buf_dispose(&converted);
  return {without_lfs(repository_, std::move(bytes), name),
          mode == GIT_FILEMODE_BLOB_EXECUTABLE ? FileState::Kind::program : FileState::Kind::plain};
}

}  // namespace pawl
