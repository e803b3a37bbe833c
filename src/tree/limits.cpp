#include "tree/limits.hpp"

#include <array>
#include <cstdlib>

#include "base/confinement.hpp"
#include "base/paths.hpp"
#include "git/git.hpp"
#include "store/cache.hpp"

namespace pawl {
namespace {

/// Where a tool keeps what it downloads or compiles.
struct ToolCache {
  const char* variable;
  const char* below_home;
  const char* project_file;  ///< With this file the tool will want the folder, and could not make it in a closed home.
};

constexpr std::array<ToolCache, 14> tool_caches{{
    {"XDG_CACHE_HOME", ".cache", ""},
    {"CARGO_HOME", ".cargo", "Cargo.toml"},
    {"GOMODCACHE", "go/pkg", "go.mod"},
    {"GOCACHE", nullptr, nullptr},
    {"npm_config_cache", ".npm", "package.json"},
    {nullptr, ".m2", "pom.xml"},
    {"GRADLE_USER_HOME", ".gradle", "gradlew"},
    {"CCACHE_DIR", ".ccache", nullptr},
    {"SCCACHE_DIR", nullptr, nullptr},
    {"CONAN_HOME", ".conan2", nullptr},
    {"CPM_SOURCE_CACHE", nullptr, nullptr},
    {"PIP_CACHE_DIR", nullptr, nullptr},
    {"UV_CACHE_DIR", nullptr, nullptr},
    {"NUGET_PACKAGES", ".nuget", nullptr},
}};

void open_place(const fs::path& place, bool is_needed, Confinement& confinement) {
  std::error_code refused;
  if (is_needed && !fs::exists(place, refused)) fs::create_directories(place, refused);
  confinement.open.push_back(place);
}

void open_tool_caches(const Workspace& checkout, const fs::path& home, Confinement& confinement) {
  const auto is_used = [&](const ToolCache& cache) {
    return cache.project_file != nullptr &&
           (*cache.project_file == '\0' || std::ranges::any_of(checkout.repository().files, [&](std::string_view file) {
             return file.substr(file.rfind('/') + 1) == cache.project_file;
           }));
  };
  for (const auto& cache : tool_caches) {
    const std::string chosen = cache.variable == nullptr ? "" : env_value(cache.variable);
    if (chosen.starts_with('/')) {
      open_place(chosen, true, confinement);
    } else if (std::error_code unreadable; cache.below_home != nullptr && !home.empty()) {
      const fs::path usual = home / cache.below_home;
      open_place(usual, !fs::exists(usual, unreadable) && is_used(cache), confinement);
    }
  }
  if (const std::string go = split(env_value("GOPATH"), ":").front(); go.starts_with('/'))
    open_place(fs::path(go) / "pkg", true, confinement);
}

Confinement confinement_for(const Workspace& checkout) {
  Confinement confinement{.closed = {checkout.top}, .open = {scratch_folder(), checkout.cache()}};
  if (const auto git = find_git_folders(checkout.top)) {
    append(confinement.closed, std::array{git->own, git->common});
    // A linked worktree's main checkout is the user's work too.
    if (git->common.filename() == ".git") confinement.closed.push_back(git->common.parent_path());
  }
  // Containers give a user without a home one of these.
  const std::string home = is_one_of(env_value("HOME"), {"/", "/tmp"}) ? "" : env_value("HOME");
  if (!home.empty()) confinement.closed.emplace_back(home);
  if (enforcement() != Enforcement::none) {
    open_tool_caches(checkout, home, confinement);
    for (const auto& place : checkout.config.writable) {
      const bool is_in_home = place == "~" || place.starts_with("~/");
      open_place(is_in_home ? fs::path(env_value("HOME") + place.substr(1)) : checkout.root / place, true, confinement);
    }
  }
  const fs::path temporary = scratch_folder() / "tmp";
  fs::create_directories(temporary);
  confinement.env = {{"TMPDIR", temporary},
                     {"OLDPWD", std::nullopt},
                     {"GIT_CEILING_DIRECTORIES", scratch_folder().native() + ":" + checkout.cache().native()}};
  // Git sets these for a hook, and they would lead a test's own git to the user's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
                           "GIT_PREFIX", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_CONFIG"})
    confinement.env[name] = std::nullopt;
  return confinement;
}

}  // namespace

void confine_to(const Workspace& checkout) {
  // Below the checkout, old code would find today's packages and settings in the folders above its copy.
  std::error_code absent;
  const fs::path temporary = fs::canonical(env_value("TMPDIR"), absent);
  if (!absent && relative_to(checkout.top, temporary)) ::unsetenv("TMPDIR");
  confine_children([checkout] { return confinement_for(checkout); });
}

std::string describe_protection() {
  if (enforcement() == Enforcement::none) {
    throw Error(
        "the kernel allows neither mount namespaces nor Landlock: tests run in whole copies, but code that names the "
        "checkout or the home folder by its path can change them",
        "");
  }
  return std::string("the checkout, .git and the home folder are read-only, by ") +
         (enforcement() == Enforcement::mounts ? "a mount namespace" : "Landlock");
}

}  // namespace pawl
