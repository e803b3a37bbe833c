#include "base/confinement.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <re2/re2.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sys/stat.h>
#include <array>
#include <fstream>
#include <set>

#include "base/paths.hpp"

namespace pawl {
namespace {

constexpr std::size_t max_rules = 256;

// Debian 12's headers know neither.
constexpr std::uint64_t access_refer = 1U << 13U;
constexpr std::uint64_t access_truncate = 1U << 14U;

long landlock_version() { return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION); }

std::uint64_t file_writes() {
  static const std::uint64_t rights = LANDLOCK_ACCESS_FS_WRITE_FILE | (landlock_version() >= 3 ? access_truncate : 0);
  return rights;
}

std::uint64_t folder_writes() {
  return file_writes() | access_refer | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
         LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
         LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
         LANDLOCK_ACCESS_FS_MAKE_SYM;
}

bool holds(const fs::path& outer, const fs::path& inner) {
  return outer == "/" || outer == inner || is_below(inner.native(), outer.native());
}

bool write_setting(const char* file, std::string_view text) noexcept {
  const Descriptor setting(::open(file, O_WRONLY | O_CLOEXEC));
  return setting && ::write(setting.get(), text.data(), text.size()) >= 0;
}

bool can_enter(Enforcement how, const Confinement& confinement = {.closed = {"/usr"}}) {
  const Cell cell(confinement, how);
  const pid_t child = ::vfork();
  if (child == 0) ::_exit(cell.enter() ? 0 : 1);
  int status = 1;
  return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

std::string overlay_path(const fs::path& path) {
  std::string escaped = path;
  RE2::GlobalReplace(&escaped, RE2(R"([\\,:])", RE2::Latin1), R"(\\\0)");
  return escaped;
}

std::function<Confinement()>& confinement_maker() {
  static std::function<Confinement()> make;
  return make;
}

}  // namespace

Enforcement enforcement() {
  // The first version of Landlock forbids every rename from one folder to another.
  static const Enforcement best = can_enter(Enforcement::mounts)                                ? Enforcement::mounts
                                  : landlock_version() >= 2 && can_enter(Enforcement::landlock) ? Enforcement::landlock
                                                                                                : Enforcement::none;
  return best;
}

bool can_discard_writes(const fs::path& folder) {
  std::error_code absent;
  const fs::path real = fs::canonical(folder, absent);
  if (absent || enforcement() != Enforcement::mounts) return false;
  // An overlay would hide what is mounted below it.
  std::ifstream mounts("/proc/self/mounts");
  for (std::string line; std::getline(mounts, line);) {
    if (is_below(replace_all(split(line, " ").at(1), "\\040", " "), real.native())) return false;
  }
  return can_enter(Enforcement::mounts, {.discarded = {real}});
}

void confine_children(std::function<Confinement()> make) { confinement_maker() = std::move(make); }

const Cell& Cell::current() {
  static const Cell free({}, Enforcement::none);
  if (!confinement_maker()) return free;
  static const Cell cell(confinement_maker()(), enforcement());
  return cell;
}

Cell::Cell(const Confinement& confinement, Enforcement how)
    : how_(how),
      env_(confinement.env),
      user_map_(fmt::format("{0} {0} 1", ::geteuid())),
      group_map_(fmt::format("{0} {0} 1", ::getegid())) {
  if (!confinement.discarded.empty()) {
    const fs::path point = scratch_folder() / "discarded";
    fs::create_directories(point);
    overlay_folders_ = {point, point / "upper", point / "work"};
  }
  std::map<fs::path, Rule> places;
  for (const auto* list : {&confinement.closed, &confinement.discarded, &confinement.open}) {
    for (const auto& path : *list) {
      std::error_code absent;
      const fs::path real = fs::canonical(path, absent);
      if (absent) continue;
      Rule& rule = places[real] = {real, list == &confinement.open};
      if (list == &confinement.discarded)
        rule.overlay = fmt::format("userxattr,lowerdir={},upperdir={},workdir={}", overlay_path(real),
                                   overlay_path(overlay_folders_[1]), overlay_path(overlay_folders_[2]));
    }
  }
  for (const auto& place : places) {
    const Rule& rule = place.second;
    const auto found =
        std::find_if(rules_.rbegin(), rules_.rend(), [&](const Rule& one) { return holds(one.path, rule.path); });
    const Rule around = found == rules_.rend() ? Rule{"/", true} : *found;
    if (rule.is_open != around.is_open || rule.overlay != around.overlay) rules_.push_back(rule);
  }
  if (rules_.size() > max_rules) throw Error("too many places are writable", "name a folder that holds several");
  if (how != Enforcement::landlock) return;
  const landlock_ruleset_attr handled{.handled_access_fs = folder_writes()};
  ruleset_ = Descriptor(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  allow("/", true);
}

void Cell::allow(const fs::path& path, bool is_open) const {
  bool has_exception = false;
  for (const Rule& rule : rules_) {
    if (rule.path == path) is_open = rule.is_open;
    has_exception = has_exception || (rule.path != path && holds(path, rule.path));
  }
  std::error_code unreadable;
  if (has_exception) {
    std::set<fs::path> inside;
    for (const Rule& rule : rules_) {
      if (rule.path != path && holds(path, rule.path))
        inside.insert(path / *rule.path.lexically_relative(path).begin());
    }
    for (const auto& entry : is_open ? fs::directory_iterator(path, unreadable) : fs::directory_iterator())
      inside.insert(entry.path());
    for (const auto& entry : inside) allow(entry, is_open);
    return;
  }
  // A link may lead into a closed place.
  const fs::file_status status = fs::symlink_status(path, unreadable);
  if (!is_open || fs::is_symlink(status)) return;
  const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC | O_NOFOLLOW));
  const landlock_path_beneath_attr rule{fs::is_directory(status) ? folder_writes() : file_writes(), place.get()};
  ::syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

bool Cell::mount_rules() const noexcept {
  const bool has_namespace =
      ::unshare(CLONE_NEWNS) == 0 ||
      (::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
       write_setting("/proc/self/uid_map", user_map_) && write_setting("/proc/self/gid_map", group_map_));
  if (!has_namespace || ::syscall(SYS_mount, nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) return false;
  // All are taken before any is placed, so that an open place is just as writable as it was.
  std::array<long, max_rules> trees{};
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    trees[i] = ::syscall(SYS_open_tree, AT_FDCWD, rules_[i].path.c_str(), OPEN_TREE_CLONE | O_CLOEXEC | AT_RECURSIVE);
    if (trees[i] < 0 && errno != ENOENT) return false;
  }
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    if (trees[i] < 0) continue;
    mount_attr change{.attr_set = rules_[i].is_open ? 0U : MOUNT_ATTR_RDONLY};
    if (::syscall(SYS_mount_setattr, trees[i], "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) != 0 ||
        ::syscall(SYS_move_mount, trees[i], "", AT_FDCWD, rules_[i].path.c_str(), MOVE_MOUNT_F_EMPTY_PATH) != 0 ||
        (!rules_[i].overlay.empty() && !mount_overlay(rules_[i])))
      return false;
  }
  return true;
}

bool Cell::mount_overlay(const Rule& rule) const noexcept {
  const auto& [point, upper, work] = overlay_folders_;
  return ::syscall(SYS_mount, "tmpfs", point.c_str(), "tmpfs", 0, nullptr) == 0 && ::mkdir(upper.c_str(), 0700) == 0 &&
         ::mkdir(work.c_str(), 0700) == 0 &&
         ::syscall(SYS_mount, "overlay", rule.path.c_str(), "overlay", 0, rule.overlay.c_str()) == 0;
}

bool Cell::enter() const noexcept {
  if (how_ == Enforcement::mounts) return mount_rules();
  return how_ == Enforcement::none || (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                                       ::syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0);
}

std::string find_refused_write(std::string_view output) {
  static const RE2 by_mounts("(?i)read-only file ?system|EROFS|readonly database|unable to open database", RE2::Latin1);
  static const RE2 by_landlock("(?i)permission ?denied|EACCES|readonly database|unable to open database", RE2::Latin1);
  if (output.empty() || enforcement() == Enforcement::none) return "";
  for (const auto& line : split_lines(output)) {
    if (RE2::PartialMatch(line, enforcement() == Enforcement::mounts ? by_mounts : by_landlock))
      return shorten(printable(trim(line)), 300);
  }
  return "";
}

}  // namespace pawl
