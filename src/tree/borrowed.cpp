#include "tree/borrowed.hpp"

#include <array>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/keeper.hpp"
#include "tree/test_outputs.hpp"

namespace pawl {
namespace {

constexpr std::string_view name_separator("\0", 1);

Strings names_in(const fs::path& list) {
  Strings names = split(try_read_file(list).value_or(""), name_separator);
  std::erase(names, "");
  return names;
}

void give_back(const fs::path& folder) {
  remove_test_outputs(folder);
  note_reads_of_borrowed(folder);
  if (!fs::exists(folder / "borrowed-read")) {
    // A test may have put a link in place of a folder.
    for (const auto& path : names_in(folder / "borrowed")) {
      const fs::path file = folder / "tree" / path;
      if (fs::weakly_canonical(file.parent_path()) == file.parent_path()) remove_tree(file);
    }
    for (const char* list : {"borrowed", "borrowed-watched", "borrowed-since"}) fs::remove(folder / list);
    return;
  }
  std::error_code absent;
  const fs::file_time_type since = fs::last_write_time(folder / "borrowed-since", absent);
  for (const auto& object : fs::recursive_directory_iterator(folder.parent_path() / "objects", absent)) {
    if (object.is_regular_file() && object.last_write_time() >= since) fs::remove(object);
  }
  remove_tree(folder);
}

}  // namespace

void borrow(const fs::path& folder, const Strings& paths, const Strings& watched) {
  // Whoever holds the lock at that moment has asked for the same.
  Keeper::at_end([](const fs::path& copy) { FolderLock::if_free(copy, give_back); }, folder);
  if (paths.empty()) return;
  if (!fs::exists(folder / "borrowed-since")) write_file(folder / "borrowed-since", "");
  write_file(folder / "borrowed", join(paths, name_separator));
  write_file(folder / "borrowed-watched", join(watched, name_separator));
  // A read moves a time of access that is this old, unless the file system keeps none.
  const std::array<timespec, 2> never_read{{{0, 0}, {0, UTIME_OMIT}}};
  for (const auto& path : watched)
    ::utimensat(AT_FDCWD, (folder / "tree" / path).c_str(), never_read.data(), AT_SYMLINK_NOFOLLOW);
}

void note_reads_of_borrowed(const fs::path& folder) {
  const Strings watched = names_in(folder / "borrowed-watched");
  struct statvfs disk {};
  const bool keeps_times =
      watched.empty() || (::statvfs(folder.c_str(), &disk) == 0 && (disk.f_flag & ST_NOATIME) == 0);
  const auto was_read = [&](const std::string& path) {
    struct stat status {};
    return ::lstat((folder / "tree" / path).c_str(), &status) != 0 || status.st_atim.tv_sec != 0;
  };
  if (!keeps_times || std::ranges::any_of(watched, was_read)) write_file(folder / "borrowed-read", "");
}

}  // namespace pawl
