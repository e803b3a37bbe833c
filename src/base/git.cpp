#include "base/git.hpp"

#include <fmt/format.h>
#include <git2.h>

#include <array>
#include <functional>

#include "base/interrupt.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Calls a libgit2 function whose first parameter receives an object; null on failure.
template <typename T, typename... Params, typename... Args>
Owned<T> acquire(void (*release)(T*), int (*create)(T**, Params...), Args... args) {
  T* object = nullptr;
  return {create(&object, args...) == 0 ? object : nullptr, release};
}

/// Starting libgit2 takes over 10 ms, so it waits until something needs it.
void start_libgit2() {
  [[maybe_unused]] static const int once = [] {
    git_libgit2_init();
    // CI often runs as another user than the checkout's owner. libgit2 runs no hooks or filters, so reading is safe.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    std::array<const char*, 2> harmless{"worktreeconfig", "partialclone"};
    return git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless.data(), harmless.size());
  }();
}

Error git_failure(std::string_view action) {
  const git_error* error = git_error_last();
  return {fmt::format("libgit2 cannot {}: {}", action, error == nullptr ? "unknown error" : error->message),
          "use a full clone in git's default SHA-1 format (no --filter, no sparse index)"};
}

git_oid to_oid(const std::string& hex) {
  git_oid id{};
  git_oid_fromstr(&id, hex.c_str());
  return id;
}

Owned<git_commit> find_commit(git_repository* repository, const std::string& hex) {
  const git_oid id = to_oid(hex);
  return acquire(git_commit_free, git_commit_lookup, repository, &id);
}

Owned<git_tree> tree_of(git_repository* repository, const std::string& hex) {
  const auto commit = find_commit(repository, hex);
  if (!commit) throw git_failure("read commit " + hex);
  auto tree = acquire(git_tree_free, git_commit_tree, commit.get());
  if (!tree) throw git_failure("read the tree of " + hex);
  return tree;
}

using EntryVisitor = std::function<void(const std::string& path, const git_tree_entry* entry)>;

void visit_tree(git_repository* repository, const git_oid* id, const std::string& folder, const EntryVisitor& visit) {
  const auto tree = acquire(git_tree_free, git_tree_lookup, repository, id);
  if (!tree) throw git_failure("read the folder " + folder);
  for (std::size_t i = 0; i < git_tree_entrycount(tree.get()); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), i);
    const std::string path = folder + git_tree_entry_name(entry);
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) {
      visit_tree(repository, git_tree_entry_id(entry), path + "/", visit);
    } else {
      visit(path, entry);
    }
  }
}

std::string id_of(const git_tree_entry* entry) { return git_oid_tostr_s(git_tree_entry_id(entry)); }

}  // namespace

std::unique_ptr<Git> Git::open(const fs::path& root) {
  const auto top = find_git_top(root);
  if (!top) return nullptr;
  start_libgit2();
  git_repository* repository = nullptr;
  if (git_repository_open_ext(&repository, top->c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) != 0) {
    throw git_failure("open the repository at " + top->string());
  }
  return std::make_unique<Git>(repository, root);
}

Git::Git(git_repository* repository, const fs::path& root)
    : repository_(repository),
      top_(*find_git_top(root)),
      prefix_(root == top_ ? "" : root.lexically_relative(top_).string() + "/") {}

Git::~Git() { git_repository_free(repository_); }

std::optional<std::string> Git::resolve(const std::string& revision) const {
  const auto object = acquire(git_object_free, git_revparse_single, repository_, revision.c_str());
  if (!object) return std::nullopt;
  const auto commit = acquire(git_object_free, git_object_peel, object.get(), GIT_OBJECT_COMMIT);
  if (!commit) return std::nullopt;
  return git_oid_tostr_s(git_object_id(commit.get()));
}

Strings Git::parents(const std::string& commit) const {
  Strings found;
  const auto child = find_commit(repository_, commit);
  for (unsigned i = 0; child && i < git_commit_parentcount(child.get()); ++i) {
    const std::string parent = git_oid_tostr_s(git_commit_parent_id(child.get(), i));
    if (find_commit(repository_, parent)) found.push_back(parent);
  }
  return found;
}

std::optional<std::string> Git::merge_base(const std::string& one, const std::string& other) const {
  const git_oid first = to_oid(one);
  const git_oid second = to_oid(other);
  git_oid base{};
  if (git_merge_base(&base, repository_, &first, &second) == 0) return git_oid_tostr_s(&base);
  // libgit2's walk fails at the edge of a shallow clone, while single parents can still be followed.
  std::set<std::string> ancestors;
  for (const auto& start : {one, other}) {
    std::set<std::string> seen{start};
    Strings queue{start};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (ancestors.contains(queue[i])) return queue[i];
      for (const auto& parent : parents(queue[i])) {
        if (seen.insert(parent).second) queue.push_back(parent);
      }
    }
    ancestors = std::move(seen);
  }
  return std::nullopt;
}

Strings Git::remotes() const {
  git_strarray list{};
  if (git_remote_list(&list, repository_) != 0) throw git_failure("list the remotes");
  Strings names(list.strings, list.strings + list.count);
  git_strarray_dispose(&list);
  return names;
}

bool Git::is_shallow() const { return fs::exists(fs::path(git_repository_commondir(repository_)) / "shallow"); }

GitFiles Git::files(const std::string& commit, const std::string& folder) const {
  const auto tree = tree_of(repository_, commit);
  const std::string start = folder.empty() ? "" : folder + "/";
  git_oid id = *git_tree_id(tree.get());
  if (const std::string path = prefix_ + start; !path.empty()) {
    const auto entry = acquire(git_tree_entry_free, git_tree_entry_bypath, tree.get(), path.c_str());
    if (!entry) return {};
    id = *git_tree_entry_id(entry.get());
  }
  GitFiles found;
  visit_tree(repository_, &id, start, [&](const std::string& path, const git_tree_entry* entry) {
    found.emplace_hint(found.end(), path, id_of(entry));
  });
  return found;
}

std::optional<std::string> Git::blob_at(const std::string& commit, const std::string& path) const {
  const std::string full = fs::path(prefix_ + path).lexically_normal();
  const auto entry =
      acquire(git_tree_entry_free, git_tree_entry_bypath, tree_of(repository_, commit).get(), full.c_str());
  if (!entry) return std::nullopt;
  return id_of(entry.get());
}

std::optional<std::string> Git::read_blob(const std::string& blob) const {
  const git_oid id = to_oid(blob);
  const auto found = acquire(git_blob_free, git_blob_lookup, repository_, &id);
  if (!found) return std::nullopt;
  return std::string(static_cast<const char*>(git_blob_rawcontent(found.get())), git_blob_rawsize(found.get()));
}

std::optional<std::string> Git::read(const std::string& commit, const std::string& path) const {
  const auto blob = blob_at(commit, path);
  return blob ? read_blob(*blob) : std::nullopt;
}

bool Git::is_ignored(const std::string& path) const {
  const std::string full = prefix_ + path;
  int ignored = 0;
  if (git_ignore_path_is_ignored(&ignored, repository_, full.c_str()) != 0) throw git_failure("read the ignore rules");
  if (ignored == 0) return false;
  const auto index = acquire(git_index_free, git_repository_index, repository_);
  if (!index) {  // libgit2 cannot read a sparse or split index.
    const auto head = resolve("HEAD");
    return !head || !blob_at(*head, path);
  }
  return git_index_find(nullptr, index.get(), full.c_str()) != 0 &&
         git_index_find_prefix(nullptr, index.get(), (full + "/").c_str()) != 0;
}

std::set<std::string> Git::changed_since(const std::string& commit) const {
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS;
  const auto tree = tree_of(repository_, commit);
  const auto diff = acquire(git_diff_free, git_diff_tree_to_workdir_with_index, repository_, tree.get(), &options);
  if (!diff) throw git_failure("compare the working tree with " + short_commit(commit));
  std::set<std::string> paths;
  for (std::size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    paths.insert((top_ / git_diff_get_delta(diff.get(), i)->new_file.path).lexically_relative(top_ / prefix_));
  }
  return paths;
}

void Git::export_commit(const std::string& commit, const fs::path& folder) const {
  fs::create_directories(folder);
  const auto write_entry = [&](const std::string& path, const git_tree_entry* entry) {
    throw_if_interrupted();
    const fs::path target = resolve_inside(folder, path);
    const git_filemode_t mode = git_tree_entry_filemode(entry);
    fs::create_directories(target.parent_path());
    if (mode == GIT_FILEMODE_COMMIT) {
      // A submodule that is not checked out today was not needed to build, either.
      if (fs::exists(top_ / path / ".git")) Git::open(top_ / path)->export_commit(id_of(entry), target);
      return;
    }
    const auto bytes = read_blob(id_of(entry));
    if (!bytes) throw git_failure("read " + path + " at " + short_commit(commit));
    if (mode == GIT_FILEMODE_LINK) return fs::create_symlink(*bytes, target);
    write_file(target, *bytes);
    if (mode == GIT_FILEMODE_BLOB_EXECUTABLE) fs::permissions(target, fs::perms::owner_exec, fs::perm_options::add);
  };
  visit_tree(repository_, git_tree_id(tree_of(repository_, commit).get()), "", write_entry);
}

std::string blob_id(std::string_view bytes) {
  start_libgit2();
  git_oid id{};
  git_odb_hash(&id, bytes.data(), bytes.size(), GIT_OBJECT_BLOB);
  return git_oid_tostr_s(&id);
}

std::string short_diff(std::string_view before, std::string_view after, std::size_t limit) {
  start_libgit2();
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_IGNORE_WHITESPACE_EOL;
  options.context_lines = 0;
  Strings lines;
  const auto collect = [](const git_diff_delta*, const git_diff_hunk*, const git_diff_line* line, void* list) {
    const std::string_view text = trim({line->content, line->content_len});
    if ((line->origin == '+' || line->origin == '-') && !text.empty()) {
      static_cast<Strings*>(list)->push_back(fmt::format("{} {}", line->origin, shorten(text, 160)));
    }
    return 0;
  };
  git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr, &options, nullptr,
                   nullptr, nullptr, collect, &lines);
  if (lines.size() > limit) {
    lines.resize(limit);
    lines.emplace_back("...");
  }
  return join(lines, "\n");
}

std::optional<std::string> merge_texts(std::string_view ancestor, std::string_view ours, std::string_view theirs) {
  start_libgit2();
  const auto input = [](std::string_view text) {
    return git_merge_file_input{GIT_MERGE_FILE_INPUT_VERSION, text.data(), text.size(), nullptr, 0};
  };
  const std::array inputs{input(ancestor), input(ours), input(theirs)};
  git_merge_file_result result{};
  std::optional<std::string> merged;
  if (git_merge_file(&result, inputs.data(), &inputs[1], &inputs[2], nullptr) == 0 && result.automergeable != 0) {
    merged.emplace(result.ptr, result.len);
  }
  git_merge_file_result_free(&result);
  return merged;
}

std::optional<fs::path> find_git_top(const fs::path& start) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (fs::exists(folder / ".git")) return folder;
    if (folder == folder.root_path()) return std::nullopt;
  }
}

}  // namespace pawl
