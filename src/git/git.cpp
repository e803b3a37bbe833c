#include "git/git.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <functional>

#include "base/paths.hpp"
#include "git/libgit2.hpp"

namespace pawl {
namespace {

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

Strings list_names(int (*list)(git_strarray*, git_repository*), git_repository* repository, const char* purpose) {
  git_strarray found{};
  if (list(&found, repository) != 0) throw git_failure(purpose);
  Strings names(found.strings, found.strings + found.count);
  git_strarray_dispose(&found);
  return names;
}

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
  const std::scoped_lock lock(mutex_);
  const auto object = acquire(git_object_free, git_revparse_single, repository_, revision.c_str());
  if (!object) return std::nullopt;
  const auto commit = acquire(git_object_free, git_object_peel, object.get(), GIT_OBJECT_COMMIT);
  if (!commit) return std::nullopt;
  return git_oid_tostr_s(git_object_id(commit.get()));
}

Strings Git::parents(const std::string& commit) const {
  const std::scoped_lock lock(mutex_);
  Strings found;
  const auto child = find_commit(repository_, commit);
  for (unsigned i = 0; child && i < git_commit_parentcount(child.get()); ++i) {
    const std::string parent = git_oid_tostr_s(git_commit_parent_id(child.get(), i));
    if (find_commit(repository_, parent)) found.push_back(parent);
  }
  return found;
}

std::optional<std::string> Git::merge_base(const std::string& one, const std::string& other) const {
  const std::scoped_lock lock(mutex_);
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

bool Git::is_ancestor(const std::string& older, const std::string& newer) const {
  return merge_base(older, newer) == older;
}

Strings Git::commits_between(const std::string& before, const std::string& after) const {
  const std::scoped_lock lock(mutex_);
  if (parents(after) == Strings{before}) return {after};
  const auto walk = acquire(git_revwalk_free, git_revwalk_new, repository_);
  git_oid id = to_oid(after);
  const git_oid hidden = to_oid(before);
  Strings commits;
  if (walk && git_revwalk_push(walk.get(), &id) == 0 && git_revwalk_hide(walk.get(), &hidden) == 0) {
    while (git_revwalk_next(&id, walk.get()) == 0) commits.emplace_back(git_oid_tostr_s(&id));
  }
  // libgit2's walk fails at the edge of a shallow clone.
  for (Strings next{after}; is_shallow() && !next.empty() && !is_ancestor(next.front(), before);
       next = parents(next.front())) {
    if (!is_in(next.front(), commits)) commits.push_back(next.front());
  }
  return commits;
}

std::string Git::message(const std::string& commit) const {
  const std::scoped_lock lock(mutex_);
  const auto found = find_commit(repository_, commit);
  const char* text = found ? git_commit_message(found.get()) : nullptr;
  return text == nullptr ? "" : clean_text(text);
}

std::string Git::subject(const std::string& commit) const {
  const std::scoped_lock lock(mutex_);
  const auto found = find_commit(repository_, commit);
  const char* summary = found ? git_commit_summary(found.get()) : nullptr;
  std::string title = summary == nullptr ? "" : summary;
  static const RE2 stock(
      R"(^Merge(?:d in | pull request (#\d+)| (?:remote-tracking )?branch | commit | [0-9a-f]{7,} into ))");
  if (std::string number; RE2::PartialMatch(title, stock, &number)) {
    static const RE2 body(R"(\n\n+([^#\n][^\n]*))", RE2::Latin1);
    const Strings merged = parents(commit);
    const bool has_title = RE2::PartialMatch(message(commit), body, &title) && !title.starts_with("Conflicts:") &&
                           !title.starts_with("* ");
    // What the branch merged in, to stay up to date, is not its own work.
    std::string own = merged.size() > 1 ? merged[1] : "";
    while (!own.empty() && parents(own).size() > 1) own = parents(own).front();
    if (!has_title) title = own.empty() || is_ancestor(own, merged.front()) ? summary : subject(own);
    if (!number.empty() && !contains(title, number)) title += " (" + number + ")";
  }
  return shorten(printable(title), 200);
}

std::string Git::public_address() const {
  const std::scoped_lock lock(mutex_);
  git_remote* remote = nullptr;
  if (git_remote_lookup(&remote, repository_, "origin") != 0) return "";
  const std::string address = git_remote_url(remote) == nullptr ? "" : git_remote_url(remote);
  git_remote_free(remote);
  static const RE2 form(R"((?:(?:https?|ssh|git)://)?(?:[^/]*@)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?[:/]([^?#]+).*)");
  std::string host;
  std::string path;
  return RE2::FullMatch(address, form, &host, &path) ? "https://" + host + "/" + path : "";
}

std::map<std::string, std::string> Git::tags() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> commits;
  for (const auto& name : list_names(git_tag_list, repository_, "list the tags")) {
    if (const auto commit = resolve("refs/tags/" + name)) commits[name] = *commit;
  }
  return commits;
}

std::string Git::branch_named(const std::string& revision) const {
  const std::scoped_lock lock(mutex_);
  const auto given = acquire(git_reference_free, git_reference_dwim, repository_, revision.c_str());
  const bool is_branch =
      given && (git_reference_is_branch(given.get()) != 0 || git_reference_is_remote(given.get()) != 0);
  return is_branch ? git_reference_shorthand(given.get()) : "";
}

Strings Git::branches() const {
  const std::scoped_lock lock(mutex_);
  Strings names = list_names(git_reference_list, repository_, "list the branches");
  std::erase_if(names, [](const std::string& name) {
    return !name.starts_with("refs/heads/") && !name.starts_with("refs/remotes/");
  });
  return names;
}

Strings Git::remotes() const {
  const std::scoped_lock lock(mutex_);
  return list_names(git_remote_list, repository_, "list the remotes");
}

bool Git::is_shallow() const { return fs::exists(fs::path(git_repository_commondir(repository_)) / "shallow"); }

GitFiles Git::files(const std::string& commit, const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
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
  const std::scoped_lock lock(mutex_);
  const std::string full = fs::path(prefix_ + path).lexically_normal();
  const auto entry =
      acquire(git_tree_entry_free, git_tree_entry_bypath, tree_of(repository_, commit).get(), full.c_str());
  if (!entry) return std::nullopt;
  return id_of(entry.get());
}

std::optional<std::string> Git::read_blob(const std::string& blob) const {
  const std::scoped_lock lock(mutex_);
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
  const std::scoped_lock lock(mutex_);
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

std::string blob_id(std::string_view bytes) {
  start_libgit2();
  git_oid id{};
  git_odb_hash(&id, bytes.data(), bytes.size(), GIT_OBJECT_BLOB);
  return git_oid_tostr_s(&id);
}

std::optional<fs::path> find_git_top(const fs::path& start) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (fs::exists(folder / ".git")) return folder;
    if (folder == folder.root_path()) return std::nullopt;
  }
}

std::optional<GitFolders> find_git_folders(const fs::path& top) {
  fs::path own = top / ".git";
  if (!fs::exists(own)) return std::nullopt;
  if (!fs::is_directory(own)) own = top / trim(replace_all(read_file(own), "gitdir:", ""));
  const fs::path common = own / trim(try_read_file(own / "commondir").value_or("."));
  return GitFolders{fs::weakly_canonical(own), fs::weakly_canonical(common)};
}

}  // namespace pawl
