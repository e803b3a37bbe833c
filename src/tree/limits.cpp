#include "tree/limits.hpp"

#include <fmt/format.h>
#include <array>
#include <cstdlib>

#include "base/confinement.hpp"
#include "base/paths.hpp"
#include "git/git.hpp"
#include "store/cache.hpp"
#include "tree/linked_places.hpp"

namespace pawl {
namespace {

/// Where a tool keeps what it downloads or compiles, under names that follow from the content.
struct ToolCache {
  const char* variable;
  const char* usual;         ///< From the home folder, in which .cache stands for $XDG_CACHE_HOME.
  const char* project_file;  ///< With this file the tool will want the folder, and could not make it in a closed home.
  const char* part = "";     ///< The rest of the folder holds settings or installed programs.
};

constexpr std::array<ToolCache, 20> tool_caches{{
    {"CARGO_HOME", ".cargo", "Cargo.toml", "registry"},
    {"CARGO_HOME", ".cargo", "Cargo.toml", "git"},
    {"GOPATH", "go", "go.mod", "pkg"},
    {"GOMODCACHE", nullptr, nullptr},
    {"GOCACHE", ".cache/go-build", "go.mod"},
    {"npm_config_cache", ".npm", "package.json"},
    {nullptr, ".m2", "pom.xml", "repository"},
    {nullptr, ".m2", "mvnw", "wrapper"},
    {"GRADLE_USER_HOME", ".gradle", "build.gradle"},
    {"GRADLE_USER_HOME", ".gradle", "build.gradle.kts"},
    {"CCACHE_DIR", ".ccache", nullptr},
    {"CCACHE_DIR", ".cache/ccache", nullptr},
    {"SCCACHE_DIR", ".cache/sccache", nullptr},
    {"CONAN_HOME", ".conan2", nullptr, "p"},
    {"CPM_SOURCE_CACHE", nullptr, nullptr},
    {"PIP_CACHE_DIR", ".cache/pip", nullptr},
    {"UV_CACHE_DIR", ".cache/uv", nullptr},
    {"YARN_CACHE_FOLDER", ".cache/yarn", nullptr},
    {"COREPACK_HOME", ".cache/node/corepack", nullptr},
    {"NUGET_PACKAGES", ".nuget/packages", nullptr},
}};

/// The folder that a variable names, or the first if it names several. Empty unless that is an absolute path.
fs::path folder_in(const char* variable) {
  const std::string value = variable == nullptr ? "" : split(env_value(variable), ":").front();
  return value.starts_with('/') ? value : "";
}

/// Containers give a user without a home "/" or "/tmp".
fs::path home_folder() { return is_one_of(env_value("HOME"), {"/", "/tmp"}) ? "" : env_value("HOME"); }

fs::path users_cache() {
  const fs::path chosen = folder_in("XDG_CACHE_HOME");
  return chosen.empty() && !home_folder().empty() ? home_folder() / ".cache" : chosen;
}

void open_place(const fs::path& place, bool is_needed, Confinement& confinement) {
  std::error_code refused;
  if (is_needed && !fs::exists(place, refused)) fs::create_directories(place, refused);
  if (fs::exists(place, refused)) confinement.open.push_back(place);
}

void open_tool_caches(const Workspace& checkout, Confinement& confinement) {
  const auto is_used = [&](const ToolCache& cache) {
    return cache.project_file != nullptr &&
           std::ranges::any_of(checkout.repository().files, [&](std::string_view file) {
             return file.substr(file.rfind('/') + 1) == cache.project_file;
           });
  };
  for (const auto& cache : tool_caches) {
    fs::path folder = folder_in(cache.variable);
    const bool is_chosen = !folder.empty() && *cache.part == '\0';
    if (folder.empty() && cache.usual != nullptr && !home_folder().empty()) {
      const auto in_cache = relative_to(".cache", cache.usual);
      folder = in_cache ? users_cache() / *in_cache : home_folder() / cache.usual;
    }
    if (*cache.part != '\0' && !folder.empty()) folder /= cache.part;
    // A variable that names the home folder, or one around it, names no cache.
    if (!folder.empty() && !relative_to(folder, home_folder()))
      open_place(folder, is_chosen || is_used(cache), confinement);
  }
}

/// Any program may keep anything in ~/.cache, so tests read it, and what they write there is thrown away.
void shield_users_cache(Confinement& confinement) {
  std::error_code refused;
  const fs::path cache = users_cache();
  if (cache.empty()) return;
  fs::create_directory(cache, refused);
  if (can_discard_writes(cache)) return confinement.discarded.push_back(cache);
  confinement.closed.push_back(cache);
  const fs::path stand_in = scratch_folder() / "cache";
  fs::create_directory(stand_in);
  for (const auto& entry : fs::directory_iterator(cache, refused))
    fs::create_symlink(entry, stand_in / entry.path().filename(), refused);
  confinement.env["XDG_CACHE_HOME"] = stand_in;
}

Confinement confinement_for(const Workspace& checkout) {
  Confinement confinement{.closed = {checkout.top, home_folder()}, .open = {scratch_folder(), checkout.cache()}};
  if (const auto git = find_git_folders(checkout.top)) append(confinement.closed, std::array{git->own, git->common});
  append(confinement.closed, other_worktrees(checkout));
  append(confinement.closed, linked_places(checkout));
  if (enforcement() != Enforcement::none) {
    open_tool_caches(checkout, confinement);
    shield_users_cache(confinement);
    for (const auto& place : checkout.config.writable) {
      const bool is_in_home = place == "~" || place.starts_with("~/");
      open_place(is_in_home ? fs::path(env_value("HOME") + place.substr(1)) : checkout.root / place, true, confinement);
    }
  }
  const fs::path temporary = scratch_folder() / "tmp";
  fs::create_directories(temporary);
  // Cargo names what it builds by the package, so a folder that the user shares would hand them the bug.
  confinement.env.insert({{"CARGO_BUILD_BUILD_DIR", "{workspace-root}/target"},
                          {"CARGO_TARGET_DIR", std::nullopt},
                          {"CARGO_BUILD_TARGET_DIR", std::nullopt}});
  confinement.env.insert({{"TMPDIR", temporary},
                          {"OLDPWD", std::nullopt},
                          {"GIT_CEILING_DIRECTORIES", scratch_folder().native() + ":" + checkout.cache().native()}});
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

std::string describe_protection(const Workspace& checkout) {
  if (enforcement() == Enforcement::none) {
    throw Error(
        "the kernel allows neither mount namespaces nor Landlock: tests run in whole copies, but code that names the "
        "checkout or the home folder by its path can change them",
        "");
  }
  const Confinement confinement = confinement_for(checkout);
  std::string text = fmt::format(
      "the checkout, what its links lead to, .git, other worktrees and the home folder are read-only, by {}",
      enforcement() == Enforcement::mounts ? "a mount namespace" : "Landlock");
  for (const auto& place : confinement.discarded) text += "\nwhat is written in " + place.native() + " is thrown away";
  for (const auto& place : std::set(confinement.open.begin(), confinement.open.end())) {
    if (place != scratch_folder()) text += "\nopen: " + place.native();
  }
  return text + "\nopen: all other folders, the network and databases";
}

}  // namespace pawl
