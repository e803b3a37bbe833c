#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace pawl {

namespace fs = std::filesystem;

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// What stands at one path of a tree.
struct FileState {
  enum class Kind { plain, program, link, absent };

  std::string bytes = {};  ///< For a link, where it leads.
  Kind kind = Kind::plain;

  static FileState absent() { return {"", Kind::absent}; }
  [[nodiscard]] bool is_file() const { return kind == Kind::plain || kind == Kind::program; }
  bool operator==(const FileState&) const = default;
};

/// A folder counts as absent.
FileState read_state(const fs::path& path);

/// Leaves an equal file alone, so that build tools see no change. Returns whether anything was written.
bool write_state(const fs::path& path, const FileState& state);

/// Removes a file or a folder, even where a test left something in it read-only.
void remove_tree(const fs::path& path);

/// An error for the current `errno`, such as "cannot write x: Permission denied". For a full disk, throws OutOfSpace.
Error system_error(std::string_view action, const fs::path& path);

/// The file's bytes, or nothing if there is no such file. A file over `limit` is refused unread.
std::optional<std::string> try_read_file(const fs::path& path, std::size_t limit = 1024 * mebibyte);
std::string read_file(const fs::path& path, std::size_t limit = 1024 * mebibyte);

/// Writes a scratch file, making its folders. A symlink at `path` is replaced, never followed.
void write_file(const fs::path& path, std::string_view bytes);

/// Like `write_file`, but the bytes are on the disk when it returns.
void write_durably(const fs::path& path, std::string_view bytes);

/// Leaves an equal file alone, so that build tools see no change.
void write_if_changed(const fs::path& path, std::string_view bytes);

/// Readers see the old content or the new, never a part.
void write_atomically(const fs::path& path, std::string_view bytes);

/// Holds all temporary files of this process and its children, and goes with it.
const fs::path& scratch_folder();

/// A private folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// An exclusive lock on a folder. The kernel releases it when its holder dies, so none is ever stale.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);

  /// Calls `action` with the lock, unless the folder is gone or someone holds it.
  static void if_free(const fs::path& folder, void (*action)(const fs::path&));

 private:
  Descriptor folder_;
};

}  // namespace pawl
