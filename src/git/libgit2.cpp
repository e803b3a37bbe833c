#include "git/libgit2.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/process.hpp"

namespace pawl {

void start_libgit2() {
  [[maybe_unused]] static const int once = [] {
    git_libgit2_init();
    // CI often runs as another user than the checkout's owner. libgit2 runs no hooks or filters, so reading is safe.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // Hashing each object again is a third of the time that reading a history takes, and zlib's checksum sees damage.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    // Git passes over a home folder that it may not read, and libgit2 would fail there.
    if (::access(env_value("HOME").c_str(), X_OK) != 0) {
      for (const int level : {GIT_CONFIG_LEVEL_GLOBAL, GIT_CONFIG_LEVEL_XDG})
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
    }
    std::array harmless{"worktreeconfig", "partialclone", "relativeworktrees", "preciousobjects"};
    return git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless.data(), harmless.size());
  }();
}

Error git_failure(std::string_view action) {
  const git_error* error = git_error_last();
  const std::string cause = error == nullptr ? "unknown error" : error->message;
  if (contains(cause, "extensions.refstorage")) {
    return {fmt::format("libgit2 cannot {}: it keeps its refs in the reftable format", action),
            "convert it with `git refs migrate --ref-format=files`"};
  }
  return {fmt::format("libgit2 cannot {}: {}", action, cause),
          "use a full clone in git's default SHA-1 format (no --filter)"};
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

Owned<git_tree> tree_of(git_repository* repository, const std::string& commit) {
  const auto found = find_commit(repository, commit);
  if (!found) throw git_failure("read commit " + commit);
  auto tree = acquire(git_tree_free, git_commit_tree, found.get());
  if (!tree) throw git_failure("read the tree of " + commit);
  return tree;
}

}  // namespace pawl
