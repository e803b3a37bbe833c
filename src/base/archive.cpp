#include "base/archive.hpp"

#include "base/process.hpp"

namespace pawl {

namespace {

void run_tar(Strings arguments, const std::string& failure) {
  arguments.insert(arguments.begin(), "tar");
  const Completed done = run({.argv = arguments, .env = {{"TAR_OPTIONS", std::nullopt}}});
  if (!done.end.clean()) throw Error(failure + ": " + last_lines(done.err, 2), "name a folder that can be read");
}

}  // namespace

std::string pack_folder(const fs::path& folder) {
  const TempDir scratch;
  run_tar({"-cf", scratch.path() / "packed", "--format=gnu", "--blocking-factor=1", "--sort=name", "--mtime=@946684800",
           "--owner=0", "--group=0", "--numeric-owner", "--mode=u+rw,go=rX", "-C", fs::absolute(folder), "."},
          "cannot pack " + folder.string());
  return read_file(scratch.path() / "packed");
}

void unpack_folder(const std::string& archive, const fs::path& folder) {
  const TempDir scratch;
  write_file(scratch.path() / "packed", archive);
  fs::create_directories(folder);
  run_tar({"-xf", scratch.path() / "packed", "-C", folder}, "the input is no packed folder");
}

}  // namespace pawl
