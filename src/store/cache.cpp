#include "store/cache.hpp"

#include <re2/re2.h>
#include <unistd.h>
#include <atomic>
#include <mutex>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"

namespace pawl {

namespace {

using FileClock = fs::file_time_type::clock;

constexpr auto day = std::chrono::hours(24);
constexpr auto longest_rest = 90 * day;
constexpr std::uintmax_t default_limit_mb = 5120;

constexpr const char* cache_mark = "made-by-pawl";
constexpr std::string_view cache_version = "2";

std::atomic<bool> has_grown{false};

struct CacheEntry {
  fs::path path;
  fs::file_time_type used;
  std::uintmax_t bytes = 0;
};

std::uintmax_t cache_limit() {
  const std::string given = env_value("PAWL_CACHE_LIMIT_MB");
  std::uint32_t megabytes = default_limit_mb;
  if (!given.empty() && !RE2::FullMatch(given, R"((\d+))", &megabytes))
    throw Error("PAWL_CACHE_LIMIT_MB is " + preview(given) + ", which is no number of MiB",
                "set it to one, such as 2000");
  return std::uintmax_t{megabytes} * mebibyte;
}

/// A copy of a tree goes whole, and compiled files one by one.
void list_cache_entries(const fs::path& folder, std::vector<CacheEntry>& entries) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name == ".gitignore" || name == cache_mark || entry.is_symlink()) continue;
    if (entry.is_directory() && (is_one_of(name, {"objects", "bytecode"}) || folder.filename() == "objects")) {
      list_cache_entries(entry, entries);
      continue;
    }
    CacheEntry& listed = entries.emplace_back(
        CacheEntry{entry, entry.last_write_time(), entry.is_regular_file() ? entry.file_size() : 0});
    if (!entry.is_directory()) continue;
    for (const auto& inner : fs::recursive_directory_iterator(entry, fs::directory_options::skip_permission_denied)) {
      std::error_code gone;  // Another process may be building there.
      const std::uintmax_t size = inner.is_symlink(gone) ? 0 : inner.file_size(gone);
      listed.bytes += gone ? 0 : size;
    }
  }
}

void drop_oldest(const fs::path& home, std::uintmax_t limit) {
  std::vector<CacheEntry> entries;
  for (const auto& folder : fs::directory_iterator(home)) {
    // The folder may be shared with other programs.
    if (std::error_code unreadable; !folder.is_symlink() && fs::exists(folder.path() / cache_mark, unreadable))
      list_cache_entries(folder, entries);
  }
  std::ranges::sort(entries, std::greater(), &CacheEntry::used);
  std::uintmax_t total = 0;
  for (const auto& entry : entries) {
    total += entry.bytes;
    if (total <= limit && FileClock::now() - entry.used < longest_rest) continue;
    if (fs::is_directory(entry.path)) {
      FolderLock::if_free(entry.path, remove_tree);
    } else {
      fs::remove(entry.path);
    }
  }
}

}  // namespace

fs::path cache_home() {
  if (const std::string own = env_value("PAWL_CACHE_DIR"); !own.empty()) return fs::weakly_canonical(fs::absolute(own));
  std::error_code unreadable;
  const auto below = [&](const fs::path& folder, const char* name) {
    const fs::path real = fs::weakly_canonical(folder, unreadable);
    return (unreadable ? folder : real) / name;
  };
  fs::path home;
  if (const std::string xdg = env_value("XDG_CACHE_HOME"); xdg.starts_with('/')) {
    home = below(xdg, "pawl");
  } else if (const std::string user = env_value("HOME"); !user.empty()) {
    home = below(user, ".cache/pawl");
  }
  fs::path existing = home;
  while (existing.has_relative_path() && !fs::exists(existing, unreadable)) existing = existing.parent_path();
  if (::access(existing.c_str(), W_OK | X_OK) == 0) return home;
  static const TempDir for_this_run;  // A user without a home can do without a warm cache.
  return for_this_run.path();
}

fs::path cache_of(const fs::path& root) {
  fs::path folder = cache_home() / sha256(root.native()).substr(0, 16);
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (try_read_file(folder / cache_mark) == cache_version) return folder;
  const FolderLock turn(folder);
  if (try_read_file(folder / cache_mark) == cache_version) return folder;
  // Without the mark it is damaged, or from a release that left git-ignored files or logs in its copies.
  for (const auto& entry : fs::directory_iterator(folder)) remove_tree(entry.path());
  fs::permissions(folder, fs::perms::owner_all);
  write_file(folder / ".gitignore", "*\n");
  write_file(folder / cache_mark, cache_version);
  return folder;
}

void note_cache_growth() { has_grown = true; }

void trim_cache() {
  const std::uintmax_t limit = cache_limit();
  try {
    const fs::path home = cache_home();
    const fs::path stamp = home / "0000000000000000/.gitignore";
    if (!fs::is_directory(home) || fs::is_empty(home)) return;
    if (!has_grown && fs::exists(stamp) && FileClock::now() - fs::last_write_time(stamp) < day) return;
    write_file(stamp, "*\n");
    drop_oldest(home, limit);
  } catch (const std::runtime_error&) {
    return;  // A cache that cannot be trimmed costs only space.
  }
}

}  // namespace pawl
