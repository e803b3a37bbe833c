#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "base/interrupt.hpp"
#include "base/keeper.hpp"

namespace pawl {
namespace {

fs::path make_private_folder(std::string pattern) {
  if (::mkdtemp(pattern.data()) == nullptr) throw system_error("create", pattern);
  return pattern;
}

Descriptor create_with(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  if (fs::is_symlink(path)) fs::remove(path);
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw system_error("write", path);
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0) throw system_error("write", path);
    bytes.remove_prefix(written);
  }
  return file;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Error system_error(std::string_view action, const fs::path& path) {
  const int code = errno;
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) throw OutOfSpace(message);
  return {message, "check the path and its permissions"};
}

void remove_tree(const fs::path& path) {
  std::error_code refused;
  fs::remove_all(path, refused);
  if (!refused) return;
  if (fs::is_directory(fs::symlink_status(path))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
    for (const auto& entry : fs::directory_iterator(path)) remove_tree(entry.path());
  }
  fs::remove(path);
}

std::optional<std::string> try_read_file(const fs::path& path, std::size_t limit) {
  // Without O_NONBLOCK, opening a FIFO would wait forever.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) throw system_error("read", path);
  if (!S_ISREG(status.st_mode)) {
    throw Error(fmt::format("{} is not a regular file", path.string()), "put a plain file there");
  }
  if (static_cast<std::size_t>(status.st_size) > limit) {
    throw Error(
        fmt::format("{} has {} bytes, over the limit of {} MiB", path.string(), status.st_size, limit / mebibyte),
        "use a smaller file");
  }
  std::string bytes(status.st_size, '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = ::read(file.get(), &bytes[filled], bytes.size() - filled);
    if (count < 0) throw system_error("read", path);
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

std::string read_file(const fs::path& path, std::size_t limit) {
  auto bytes = try_read_file(path, limit);
  if (!bytes) throw Error(fmt::format("{} does not exist", path.string()), "check the path");
  return std::move(*bytes);
}

void write_file(const fs::path& path, std::string_view bytes) { create_with(path, bytes); }

void write_durably(const fs::path& path, std::string_view bytes) {
  if (::fsync(create_with(path, bytes).get()) != 0) throw system_error("write", path);
}

void write_if_changed(const fs::path& path, std::string_view bytes) {
  if (fs::is_symlink(path) || try_read_file(path) != bytes) write_file(path, bytes);
}

FileState read_state(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) return {fs::read_symlink(path), FileState::Kind::link};
  if (!fs::is_regular_file(status)) return FileState::absent();
  const bool is_program = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  return {read_file(path), is_program ? FileState::Kind::program : FileState::Kind::plain};
}

bool write_state(const fs::path& path, const FileState& state) {
  if (::access(path.c_str(), R_OK) == 0 || errno != EACCES) {
    if (read_state(path) == state) return false;
  }
  remove_tree(path);
  if (state.kind == FileState::Kind::absent) return true;
  fs::create_directories(path.parent_path());
  if (state.kind == FileState::Kind::link) fs::create_symlink(state.bytes, path);
  if (state.is_file()) write_file(path, state.bytes);
  if (state.kind == FileState::Kind::program)
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  return true;
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  const fs::path draft = fmt::format("{}.{}.tmp", path.string(), ::gettid());
  try {
    write_file(draft, bytes);
    if (::rename(draft.c_str(), path.c_str()) != 0) throw system_error("write", path);
  } catch (const std::runtime_error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

const fs::path& scratch_folder() {
  static const struct Scratch {
    fs::path path = make_private_folder(fs::canonical(fs::temp_directory_path()) / "pawl-XXXXXX");
    Scratch() { Keeper::at_end(remove_tree, path); }
    ~Scratch() { ::rmdir(path.c_str()); }
  } scratch;
  return scratch.path;
}

TempDir::TempDir() : path_(make_private_folder(scratch_folder() / "XXXXXX")) {}

TempDir::~TempDir() {
  std::error_code left_to_the_keeper;
  fs::remove_all(path_, left_to_the_keeper);
}

FolderLock::FolderLock(const fs::path& folder) {
  // Its last holder may have removed the folder while this one waited.
  for (struct stat status{}; status.st_nlink == 0; ::fstat(folder_.get(), &status)) {
    fs::create_directories(folder);
    folder_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder_) throw system_error("lock", folder);
    while (::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw system_error("lock", folder);
      throw_if_interrupted();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

void FolderLock::if_free(const fs::path& folder, void (*action)(const fs::path&)) {
  const Descriptor held(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (held && ::flock(held.get(), LOCK_EX | LOCK_NB) == 0) action(folder);
}

}  // namespace pawl
